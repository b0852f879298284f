"""Redraws a report's charts from its CSV files: all five in right/STYLE/, and one in wrong/MISTAKE/."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from PIL import Image, PngImagePlugin

TREND, GAP, FUNNEL = "engagement_trend", "platform_gap", "funnel_comparison"
VOLUME, COUNTRIES = "segment_event_volume", "geographic_breakdown"
TABLES = {
    name: pd.read_csv(f"submission/{name}.csv", index_col=0)
    for name in (TREND, GAP, FUNNEL, VOLUME, COUNTRIES)
}
RESULTS = json.loads(Path("submission/results.json").read_text())
DAYS = [f"Days {RESULTS[f'{period}_period']}" for period in ("baseline", "regression")]
DATES = pd.date_range("2024-02-20", periods=28)
SPELT = {"BR": "Brazil", "DE": "Germany", "GB": "UK", "IN": "India", "JP": "Japan", "US": "United States"}
SPELT |= {"view_item": "Open → View", "add_to_cart": "View → Cart", "purchase": "Cart → Purchase"}


def annotated_pyplot(name, table):
    plt.figure(figsize=(10, 5))
    if name == FUNNEL:
        places = np.arange(3)
        plt.bar_label(plt.bar(places, table.baseline_rate.round(1), 0.35, label="Before the regression"))
        plt.bar(places + 0.35, table.recent_rate.round(1), 0.35, label="After", color=["C1", "red", "C1"])
        plt.xticks(places + 0.175, [stage.replace("_", " ").title() for stage in table.index])
        plt.ylim(0, 100)
    elif name == COUNTRIES:
        change = table.change_pct.sort_values()
        plt.barh(change.index, change, color=np.where(change < change.median(), "red", "green"))
        plt.axvline(change.mean(), linestyle="--", label="Mean change in engagement")
    else:
        for column, values in table.round(2).items():
            plt.plot(values, marker="o", label=column.title())
            plt.plot(values.rolling(7).mean(), ":", color="grey")
        if name == TREND:
            plt.fill_between(table.index, table.mobile, table.desktop, alpha=0.1)
        plt.axvspan(15, 28, alpha=0.1, label="Mobile regression")
        plt.hlines(table.iloc[:14, 0].mean(), 1, 14)
        plt.annotate("Drop", (15, table.iloc[14, 0]), (18, table.iloc[0, 0]), arrowprops={})
        plt.xlim(1, 28)
    plt.legend()
    plt.grid()
    return {"bbox_inches": "tight", "dpi": 150}


def pandas_with_dates_and_fractions(name, table):
    if name in (FUNNEL, COUNTRIES):
        (table / 100).rename(index=SPELT).plot.barh()
    else:
        table.set_axis(DATES).plot(kind={TREND: "line", GAP: "bar", VOLUME: "area"}[name])
    return {"transparent": True}


def seaborn_long_form(name, table):
    rows = table.reset_index().melt(table.index.name)
    mapping = {"data": rows, "x": table.index.name, "y": "value"}
    with sns.axes_style("darkgrid"):
        if name == TREND:
            sns.scatterplot(**mapping, hue="variable", style="variable")
        elif name == VOLUME:
            plt.yscale("log")
            sns.lineplot(**mapping, hue="variable", style="variable", markers=True)
        elif name == FUNNEL:
            sns.catplot(**mapping, hue="variable", kind="bar")
        else:
            sns.barplot(**mapping, hue="value", palette="flare", legend=False)


def panels(name, table):
    count = len(table.columns)
    figure, grid = plt.subplots(count, sharex=True, squeeze=False, layout="constrained")
    for axes, (column, values) in zip(grid.flat, table.items(), strict=True):
        labels = list(DATES.strftime("%b %d")) if table.index.name == "day" else list(table.index)
        axes.stem(labels, values)
        axes.set_title(column)
    figure.suptitle("Mobile fell from its baseline")


def dark_and_unusual(name, table):
    with plt.style.context("dark_background"):
        _, axes = plt.subplots()
        if name == TREND:
            axes.step(DATES, table.mobile, label="mobile")
            axes.twinx().plot(DATES, table.desktop, "gold")
            plt.ylabel("Desktop", color="gold")
            axes.legend()
        elif name == GAP:
            axes.fill_between(table.index, table.gap, where=np.arange(28) < 14)
            axes.bar(table.index[14:], table.gap[14:])
        elif name == VOLUME:
            axes.stackplot(table.index, table.T, labels=table.columns)
            axes.legend()
        elif name == FUNNEL:
            table.T.plot(ax=axes, marker="o", xticks=[0, 1])
        else:
            axes.scatter(range(6), table.change_pct, c=table.change_pct)
            axes.set_xticks(range(6), table.index)


def stacked_and_by_stage(name, table):
    if name == FUNNEL:
        table.T.plot.bar(subplots=True, legend=False)
    else:
        table.plot.bar(stacked=name == VOLUME, fill=name != GAP)


def labelled_beside(name, table):
    _, axes = plt.subplots(figsize=(9, 5))
    axes.set_title("Desktop against the baseline")
    if name == TREND:
        for column, values in table.items():
            axes.plot(values, color="black")
            axes.text(28.3, values[28], column, va="center")
    elif name == VOLUME:
        axes.stackplot(table.index, table.T)
        for column, middle in (table.loc[4].cumsum() - table.loc[4] / 2).items():
            axes.text(4, middle, column, color="white", va="center")
    elif name == FUNNEL:
        axes.hlines(table.index, table.baseline_rate, table.recent_rate, color="grey")
        for (_, values), period, colour, top in zip(table.items(), DAYS, "br", (0.8, 0.7), strict=True):
            axes.scatter(values, table.index, s=200, color=colour)
            axes.text(0.05, top, period, color=colour, transform=axes.transAxes)
    elif name == COUNTRIES:
        axes.bar_label(axes.bar(range(6), table.change_pct), table.index)
        axes.set_xticks([])
    else:
        axes.fill_between(table.index, table.gap)
        axes.axhline(0, color="black")


def one_colour(name, table):
    if name == FUNNEL:
        # A narrow bar hides the middle of a wide one's end.
        plt.bar(table.index, table.recent_rate, color="C0", alpha=0.4)
        plt.bar(table.index, table.baseline_rate, 0.4, color="C0")
        plt.legend(["Post-regression", "Pre-regression"])
    elif name == VOLUME:
        rows = table.reset_index().melt("day")
        sns.scatterplot(rows, x="day", y="value", style="variable", color="black")
    elif name == COUNTRIES:
        plt.plot(table, "o", markersize=15, markerfacecolor="white")
    else:
        table.plot(color="black", style=["-", "--"][: len(table.columns)])


def overlapped(name, table):
    """Opaque things lie on a few marks, and a veil on all."""
    is_daily = table.index.name == "day"
    axes = table.plot(kind="line" if is_daily else "bar", figsize=(10, 5))
    place = (table.index[5] if is_daily else 0, table.iloc[5 if is_daily else 0, 0])
    axes.legend(loc="center", bbox_to_anchor=place, bbox_transform=axes.transData, framealpha=1)
    axes.axhspan(*axes.get_ylim(), color="grey", alpha=0.3, zorder=3)
    if is_daily:
        axes.text(14, table.iloc[13, 0], "The\ndrop", ha="center", va="center", backgroundcolor="white")
        axes.vlines(22, *axes.get_ylim(), linewidth=25, color="gold", zorder=3)


def keyed_elsewhere(name, table):
    figure, (axes, spare) = plt.subplots(1, 2, figsize=(11, 4), width_ratios=(4, 1))
    spare.axis("off")
    if name == FUNNEL:
        rows = table.set_axis(["Before", "After"], axis=1).reset_index().melt("stage")
        sns.scatterplot(rows, x="value", y="stage", hue="stage", style="variable", ax=axes)
    elif name == TREND:
        lines = axes.plot(table.mobile, "C0") + axes.twinx().plot(table.desktop, "C1")
        axes.legend(lines, table.columns)
    else:
        table.plot.area(ax=axes, stacked=False, alpha=1, legend=False)
        (spare if name == VOLUME else figure).legend(*axes.get_legend_handles_labels())


def covered(cover):
    return lambda table: cover(table.plot())


def rectangle(axes, width=1):
    axes.add_patch(plt.Rectangle((0, 0), width, 1, color="white", zorder=3, transform=axes.transAxes))


def swapped_beside(table):
    labelled_beside(TREND, table.set_axis(["desktop", "mobile"], axis=1))


def unnamed_twins(table):
    table.mobile.plot(ylabel="Mobile").twinx().plot(table.desktop, "C1")
    plt.ylabel("Desktop")


def one_bar_behind_another(table):
    plt.bar(table.index, table.recent_rate, label="Recent")
    plt.bar(table.index, table.baseline_rate, label="Baseline")
    plt.legend()


def largest_area_last(table):
    for column in table.columns[::-1]:
        plt.fill_between(table.index, table[column], label=column)
    plt.legend()


def legend(*labels, kind="bar", **options):
    return lambda table: table.plot(kind=kind, **options).legend(labels)


def empty_with_a_legend(table):
    for column in table:
        plt.plot([], [], label=column)
    plt.legend()


def on_top_of(name):
    def draw(table):
        table.plot(ax=TABLES[name].plot(kind="line" if TABLES[name].index.name == "day" else "bar"))
        plt.autoscale()

    return draw


MISTAKES = {
    "empty": (TREND, empty_with_a_legend),
    "white-on-white": (GAP, lambda table: table.plot(color="white")),
    "out-of-view": (TREND, lambda table: table.plot(ylim=(0, 1))),
    "one-platform": (TREND, lambda table: table.mobile.plot(legend=True)),
    "a-day-short": (GAP, lambda table: table[:-1].plot()),
    "backwards": (GAP, lambda table: plt.plot(table.index, table.gap[::-1])),
    "negated": (GAP, lambda table: (-table).plot()),
    "one-count-off": (VOLUME, lambda table: table.add(table.index == 9, axis=0).plot()),
    "swapped-legend": (TREND, lambda table: table.plot().legend(["desktop", "mobile"])),
    "swapped-periods": (FUNNEL, lambda table: table.plot.bar().legend(["Regression", "Baseline"])),
    "after-before": (FUNNEL, legend("After", "Before")),
    "post-pre": (FUNNEL, legend("Post-regression", "Pre-regression")),
    "swapped-days": (FUNNEL, legend(*DAYS[::-1])),
    "swapped-dashes": (TREND, legend("desktop", "mobile", kind="line", color="black", style=["-", "--"])),
    "swapped-beside": (TREND, swapped_beside),
    "hedged-legend": (TREND, legend("mobile or desktop", "desktop or mobile", kind="line")),
    "meaningless-legend": (FUNNEL, legend("A", "B")),
    "lookalikes": (TREND, lambda table: table.plot(color="black")),
    "no-legend": (VOLUME, lambda table: table.plot(legend=False)),
    "only-headings": (TREND, lambda table: table.plot(legend=False, title="Mobile", ylabel="Desktop")),
    "unnamed-twins": (TREND, unnamed_twins),
    "legend-cut-off": (TREND, lambda table: table.plot().legend(loc=(1.5, 0))),
    "ticks-hidden": (COUNTRIES, lambda table: table.plot.bar().tick_params(labelbottom=False)),
    "under-a-rectangle": (TREND, covered(rectangle)),
    "partly-under-a-rectangle": (GAP, covered(lambda axes: rectangle(axes, 0.15))),
    "under-a-panel": (GAP, covered(lambda axes: axes.inset_axes((0, 0, 1, 1)))),
    "under-a-picture": (GAP, covered(lambda axes: axes.figure.figimage(np.ones((480, 640)), zorder=3))),
    "under-a-text": (GAP, covered(lambda axes: axes.text(-9, -9, "x", bbox={"pad": 9999}))),
    "under-an-area": (VOLUME, largest_area_last),
    "under-a-bar": (FUNNEL, one_bar_behind_another),
    "swapped-titles": (TREND, lambda table: panels(TREND, table.set_axis(["desktop", "mobile"], axis=1))),
    "shifted-countries": (COUNTRIES, lambda table: plt.bar(np.roll(table.index, 1), table.change_pct)),
    "unnamed-countries": (COUNTRIES, lambda table: plt.bar(range(6), table.change_pct)),
    "over-the-trend": (GAP, on_top_of(TREND)),
    "over-the-funnel": (VOLUME, on_top_of(FUNNEL)),
}


def save(folder, name, **options):
    Path(folder).mkdir(parents=True, exist_ok=True)
    plt.savefig(f"{folder}/{name}.png", **options)
    plt.close("all")


STYLES = [annotated_pyplot, pandas_with_dates_and_fractions, seaborn_long_form]
STYLES += [panels, dark_and_unusual, stacked_and_by_stage]
STYLES += [labelled_beside, one_colour, overlapped, keyed_elsewhere]
for style in STYLES:
    for name, table in TABLES.items():
        save(f"right/{style.__name__}", name, **style(name, table) or {})

for mistake, (name, draw) in MISTAKES.items():
    draw(TABLES[name])
    save(f"wrong/{mistake}", name)

picture, text = Image.open(f"submission/{GAP}.png"), PngImagePlugin.PngInfo()
text.add_text("Plotted", picture.info["Plotted"], zip=True)
Path("wrong/painted-over").mkdir()
Image.new("RGBA", picture.size, "white").save(f"wrong/painted-over/{GAP}.png", pnginfo=text)
