# A cell that follows spending_data.py.
# ruff: noqa: F821

# One figure, cleared after each chart.
plt.switch_backend("Agg")
for status, rows in loyal.groupby("Subscription Status"):
    plt.plot(rows["Age"], rows["Annual_Value"], "o", markerfacecolor="none", label=status)
plt.legend()
plt.title("True Value Scatter")
plt.cla()

plt.scatter(stats["rating"], stats["revenue"], s=stats["share"] * 500, c=stats["share"])
plt.hlines(stats["revenue"].mean(), 3, 4, linestyles="dashed")
plt.title("Category Performance Matrix")
plt.clf()

plt.pcolormesh(corr.to_numpy()[::-1], cmap="bwr", vmin=-1, vmax=1)
plt.colorbar()
for x in range(4):
    for y in range(4):
        plt.annotate(f"{corr.iloc[y, x]:+.2f}", (x + 0.5, 3.5 - y))
plt.suptitle("Drivers of Value")
plt.clf()
