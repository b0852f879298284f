# A cell that follows spending_data.py.
# ruff: noqa: F821
from matplotlib.lines import Line2D

# Large opaque points with a legend made by hand, hollow bubbles, and a matrix with its ticks on top.
plt.style.use("default")
colours = {"Female": "tab:red", "Male": "navy"}
_, axes = plt.subplots(layout="constrained")
for gender, rows in loyal.groupby("Gender"):
    axes.scatter(rows["Age"], rows["Annual_Value"], s=80, color=colours[gender], edgecolors="white")
keys = [Line2D([], [], marker="o", color="w", markerfacecolor=colour) for colour in colours.values()]
axes.legend(keys, ["Gender: female", "Gender: male"], loc="upper right", framealpha=1)
axes.set(title="True Value Scatter", xlabel="Customer age", ylabel="Annual value ($)", ylim=(0, None))

_, axes = plt.subplots()
axes.scatter(stats["rating"], stats["revenue"], s=stats["share"] * 6000, facecolors="none", edgecolors="k")
for row in stats.itertuples():
    label = f"{row.Category}\n{row.share:.0%}"
    axes.annotate(label, (row.rating, row.revenue), (30, 30), textcoords="offset points")
axes.plot([0, 5], [level, level], "r--")
axes.grid(linestyle="--")
axes.set(title="Category Performance Matrix", xlabel="Rating", ylabel="Revenue", xlim=(0, 5))

_, axes = plt.subplots()
axes.matshow(corr, cmap="RdBu", vmin=-1, vmax=1)
for y, row in enumerate(corr.to_numpy()):
    for x, value in enumerate(row):
        axes.text(x, y, round(value, 3), ha="center", color="w" if value > 0.6 else "k")
axes.set_xticks(range(4), [name.replace(" ", "\n") for name in corr])
axes.set_yticks(range(4), corr.index)
axes.set_title("Drivers of Value")
