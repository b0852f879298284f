"""Redraws a report's charts from its CSV files: all five in right/STYLE/, and one in wrong/MISTAKE/."""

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
            axes.twinx().plot(DATES, table.desktop)
            axes.legend()
        elif name == GAP:
            axes.fill_between(range(28), table.gap, where=np.arange(28) < 14)
            axes.bar(range(14, 28), table.gap[14:])
        elif name == VOLUME:
            axes.stackplot(table.index, table.T, labels=table.columns)
            axes.legend()
        elif name == FUNNEL:
            table.T.plot(ax=axes, marker="o")
        else:
            axes.scatter(range(6), table.change_pct, c=table.change_pct)
            axes.set_xticks(range(6), table.index)


def stacked_and_by_stage(name, table):
    if name == FUNNEL:
        table.T.plot.bar(subplots=True, legend=False)
    else:
        table.plot.bar(stacked=name == VOLUME, fill=name != GAP)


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
    "one-platform": (TREND, lambda table: table.mobile.plot()),
    "a-day-short": (GAP, lambda table: table[:-1].plot()),
    "backwards": (GAP, lambda table: plt.plot(table.index, table.gap[::-1])),
    "negated": (GAP, lambda table: (-table).plot()),
    "one-count-off": (VOLUME, lambda table: table.add(table.index == 9, axis=0).plot()),
    "swapped-legend": (TREND, lambda table: table.plot().legend(["desktop", "mobile"])),
    "swapped-periods": (FUNNEL, lambda table: table.plot.bar().legend(["Regression", "Baseline"])),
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
