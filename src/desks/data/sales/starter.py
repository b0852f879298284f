# %%
from pathlib import Path

import pandas as pd

INPUT = Path("data/sales_data.csv")
OUTPUT = Path("output")
OUTPUT.mkdir(exist_ok=True)

# %%
sales = pd.read_csv(INPUT, parse_dates=["date"])
sales["year"] = sales["date"].dt.year
sales["month"] = sales["date"].dt.month
sales["revenue"] = sales["quantity"] * sales["price"]
sales["profit_margin"] = sales["revenue"] * 0.3
sales["tax"] = sales["revenue"] * 0.1

# %%
for name, period in {"daily": ["date"], "monthly": ["year", "month"]}.items():
    groups = sales.groupby([*period, "category"])
    summary = groups.agg({"revenue": "sum", "quantity": "sum", "profit_margin": "mean"})
    summary.to_csv(OUTPUT / f"{name}_summary.csv")
    pivot = sales.pivot_table("revenue", index=period, columns="category", aggfunc="sum", fill_value=0)
    pivot.to_csv(OUTPUT / f"pivot_{name}.csv")

# %%
statistics = {
    "revenue": ["sum", "mean", "std"],
    "quantity": ["sum", "mean", "std"],
    "profit_margin": ["mean", "std"],
}
sales.groupby("category").agg(statistics).to_csv(OUTPUT / "category_summary.csv")

# %%
columns = ["order_id", "date", "category", "year", "month", "revenue", "profit_margin", "tax"]
for year, orders in sales.groupby("year"):
    orders[columns].to_csv(OUTPUT / f"data_{year}.csv", index=False)
