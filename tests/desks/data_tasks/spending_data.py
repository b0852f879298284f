# The first cell of each notebook of charts, by the rules of seed 11.
# ruff: noqa: F401
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

sns.set_theme()
df = pd.read_csv("data/customer_spending.csv")
times = {"Weekly": 52, "Bi-Weekly": 26, "Fortnightly": 26, "Monthly": 12, "Quarterly": 4}
df["Annual_Value"] = df["Purchase Amount (USD)"] * [times.get(f, 1) for f in df["Frequency of Purchases"]]
loyal = df[df["Previous Purchases"] > 17]
groups = df.assign(share=df["Discount Applied"].eq("Yes")).groupby("Category", as_index=False)
stats = groups.agg({"Review Rating": "mean", "Purchase Amount (USD)": "sum", "share": "mean"})
stats.columns = ["Category", "rating", "revenue", "share"]
level = stats["revenue"].median()
corr = df[["Previous Purchases", "Review Rating", "Annual_Value", "Age"]].corr("spearman")
