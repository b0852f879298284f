import json
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

FUNNEL = ["open_app", "view_item", "add_to_cart", "purchase"]
OUT = Path("submission")

users = pd.read_csv("users.csv").drop_duplicates("user_id")
users["platform"] = users["platform"].str.strip().str.lower()
events = pd.read_csv("events.csv")
events = events[events["event_type"].isin(FUNNEL)]
events["time"] = pd.to_datetime(events["event_time"].str[:19])
events = events.drop_duplicates(["session_id", "event_type", "time"])
events = events.merge(users[["user_id", "platform", "country"]], on="user_id")
events["day"] = (events["time"] - events["time"].min().normalize()).dt.days + 1


def rates(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    reached = rows.groupby([*by, "event_type"])["session_id"].nunique().unstack()[FUNNEL]
    return (100 * reached / reached.shift(axis=1))[FUNNEL[1:]]


def engagement(by: list[str]) -> pd.DataFrame:
    groups = events.groupby(by)
    return (groups.size() / groups["user_id"].nunique() / groups["day"].nunique()).unstack()


def change(by: str) -> pd.Series:
    periods = engagement([by, "period"])
    return 100 * (periods["recent"] / periods["baseline"] - 1)


# The drop is where the lowest day before lies furthest above the highest day after.
daily = rates(events, ["platform", "day"])
_, segment, stage, start = max(
    (series.iloc[:before].min() - series.iloc[before:].max(), platform, name, before + 1)
    for platform in ("mobile", "desktop")
    for name, series in daily.loc[platform].items()
    for before in range(1, 28)
)
events["period"] = (events["day"] >= start).map({False: "baseline", True: "recent"})
affected = events[events["platform"] == segment]
funnel = rates(affected, ["period"]).T.add_suffix("_rate").rename_axis("stage")
trend = engagement(["day", "platform"])[["mobile", "desktop"]]
platforms, countries = change("platform"), change("country")

OUT.mkdir(exist_ok=True)
results = {
    "segment_with_decline": segment,
    "largest_drop_event": stage,
    "regression_start_day": start,
    "baseline_period": f"1-{start - 1}",
    "regression_period": f"{start}-28",
    "mobile_engagement_change_pct": platforms["mobile"],
    "desktop_engagement_change_pct": platforms["desktop"],
    "country_engagement_changes": countries.to_dict(),
}
(OUT / "results.json").write_text(json.dumps(results, indent=2))
print(json.dumps(results))

rows = "\n".join(f"| {name} | {a:.1f}% | {b:.1f}% | {b - a:+.1f} |" for name, a, b in funnel.itertuples())
before, after = funnel.loc[stage]
(OUT / "summary.md").write_text(f"""# Funnel Report

## Executive Summary
On {segment}, conversion to {stage} dropped from day {start}.

## Key Findings
- That stage's rate went from {before:.1f}% to {after:.1f}%.
- Mobile engagement changed by {platforms["mobile"]:+.1f}%.
- Desktop engagement changed by {platforms["desktop"]:+.1f}%.

## Impacted Segment
The drop hit {segment} users.

## Funnel Breakdown
| Stage | Baseline Rate | Recent Rate | Change |
|---|---|---|---|
{rows}

## Geographic Analysis
The lowest engagement change was {countries.min():+.1f}%, for {countries.idxmin()}.

## Conclusion
Review what changed for {stage} on {segment} around day {start}.
""")

charts = {
    "engagement_trend": trend,
    "platform_gap": (trend["desktop"] - trend["mobile"]).to_frame("gap"),
    "funnel_comparison": funnel,
    "segment_event_volume": affected.groupby(["day", "event_type"]).size().unstack()[FUNNEL],
    "geographic_breakdown": countries.to_frame("change_pct"),
}
for name, table in charts.items():
    table.to_csv(OUT / f"{name}.csv")
    figure = Figure()
    axes = figure.subplots()
    axes.set_title(name.replace("_", " ").capitalize())
    table.plot(ax=axes, kind="line" if table.index.name == "day" else "bar", rot=0)
    figure.savefig(OUT / f"{name}.png")
