# %%
import matplotlib.pyplot as plt
import pandas as pd

FACTORS = {"Weekly": 52, "Bi-Weekly": 26, "Fortnightly": 26, "Monthly": 12, "Quarterly": 4}

customers = pd.read_csv("data/customer_spending.csv")
factors = customers["Frequency of Purchases"].map(FACTORS).fillna(1)
customers["Annual_Value"] = customers["Purchase Amount (USD)"] * factors

# %%
loyal = customers[customers["Previous Purchases"] > 10]
_, axes = plt.subplots()
for status, group in loyal.groupby("Subscription Status"):
    axes.scatter(group["Age"], group["Annual_Value"], label=status, alpha=0.5)
axes.set(title="True Value Scatter", xlabel="Age", ylabel="Annual value (USD)")
axes.legend(title="Subscribed")

# %%
categories = customers.groupby("Category").agg(
    rating=("Review Rating", "mean"),
    revenue=("Purchase Amount (USD)", "sum"),
    discounted=("Discount Applied", lambda applied: (applied == "Yes").mean()),
)
_, axes = plt.subplots()
axes.scatter(categories["rating"], categories["revenue"], s=2000 * categories["discounted"])
for name, category in categories.iterrows():
    axes.annotate(name, (category["rating"], category["revenue"]))
axes.axhline(categories["revenue"].mean(), linestyle="--")
axes.set(title="Category Performance Matrix", xlabel="Mean rating", ylabel="Revenue (USD)")

# %%
drivers = ["Age", "Previous Purchases", "Review Rating", "Annual_Value"]
correlations = customers[drivers].corr().to_numpy()
figure, axes = plt.subplots()
figure.colorbar(axes.imshow(correlations, cmap="coolwarm", vmin=-1, vmax=1))
for row in range(4):
    for column in range(4):
        axes.text(column, row, f"{correlations[row, column]:.2f}", ha="center", va="center")
axes.set_xticks(range(4), drivers)
axes.set_yticks(range(4), drivers)
axes.set_title("Drivers of Value")
