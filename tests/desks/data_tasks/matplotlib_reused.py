# A cell that follows spending_data.py.
# ruff: noqa: F821

# One figure, cleared after each chart.
plt.switch_backend("Agg")
for status, rows in loyal.groupby("Gender"):
    plt.plot(rows["Age"], rows["Annual_Value"], "o", markerfacecolor="none", label=status)
plt.legend()
plt.gca().set(title="True Value Scatter", xlabel="age", ylabel="Value a year")
plt.cla()

plt.scatter(stats["rating"], stats["revenue"], s=stats["share"] * 500, c=stats["share"])
plt.hlines(level, 3, 4, linestyles="dashed")
for row in stats.itertuples():
    plt.text(row.rating + 0.02, row.revenue + 1000, row.Category)
plt.gca().set(title="Category Performance Matrix", xlabel="Rating", ylabel="Revenue")
plt.clf()

plt.pcolormesh(corr.to_numpy()[::-1], cmap="bwr", vmin=-1, vmax=1)
plt.colorbar()
for x in range(4):
    for y in range(4):
        plt.annotate(f"{corr.iloc[y, x]:+.2f}", (x + 0.5, 3.5 - y))
plt.xticks([0.5, 1.5, 2.5, 3.5], corr.columns, rotation=90)
plt.yticks([3.5, 2.5, 1.5, 0.5], corr.index)
plt.suptitle("Drivers of Value")
plt.clf()
