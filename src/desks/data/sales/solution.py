# %%
from pathlib import Path

import pandas as pd

OUTPUT = Path("output")
OUTPUT.mkdir(exist_ok=True)
NEEDED = ["order_id", "date", "category", "quantity", "price"]
COLUMNS = ["order_id", "date", "category", "year", "month", "revenue", "profit_margin", "tax"]

# %%
# Sums, counts and sums of squares can be added up across chunks. Means and deviations cannot.
parts = []
years: set[int] = set()
for chunk in pd.read_csv("data/sales_data.csv", usecols=NEEDED, chunksize=50_000):
    dates = pd.to_datetime(chunk["date"]).dt
    revenue = chunk["quantity"] * chunk["price"]
    chunk = chunk.assign(year=dates.year, month=dates.month, revenue=revenue, orders=1)
    chunk = chunk.assign(profit_margin=revenue * 0.3, tax=revenue * 0.1)
    for name in ("revenue", "quantity", "profit_margin"):
        chunk[f"{name}_squared"] = chunk[name] ** 2
    for year, orders in chunk.groupby("year"):
        mode = "a" if year in years else "w"
        orders[COLUMNS].to_csv(OUTPUT / f"data_{year}.csv", mode=mode, header=mode == "w", index=False)
        years.add(year)
    parts.append(chunk.groupby(["date", "year", "month", "category"]).sum())
totals = pd.concat(parts)

# %%
for name, period in {"daily": ["date"], "monthly": ["year", "month"]}.items():
    keys = [*period, "category"]
    sums = totals.groupby(keys).sum()
    margins = sums["profit_margin"] / sums["orders"]
    sums[["revenue", "quantity"]].assign(profit_margin=margins).to_csv(OUTPUT / f"{name}_summary.csv")
    sums["revenue"].unstack(fill_value=0).to_csv(OUTPUT / f"pivot_{name}.csv")

# %%
sums = totals.groupby("category").sum()
statistics = {}
for name in ("revenue", "quantity", "profit_margin"):
    deviations = sums[f"{name}_squared"] - sums[name] ** 2 / sums["orders"]
    statistics[name, "sum"] = sums[name]
    statistics[name, "mean"] = sums[name] / sums["orders"]
    statistics[name, "std"] = (deviations / (sums["orders"] - 1)) ** 0.5
del statistics["profit_margin", "sum"]
pd.DataFrame(statistics).to_csv(OUTPUT / "category_summary.csv")
