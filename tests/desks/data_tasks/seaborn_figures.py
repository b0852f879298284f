# A cell that follows spending_data.py.
# ruff: noqa: F821

# A draft and an unrelated chart come first. The real ones are shown, or saved and closed.
sns.scatterplot(df.head(), x="Age", y="Annual_Value").set_title("True Value Scatter (draft)")
plt.show()
df["Season"].value_counts().plot.pie(title="Seasons")
plt.show()

grid = sns.relplot(loyal, x="Age", y="Annual_Value", hue="Gender", alpha=0.6)
grid.figure.suptitle("1. TRUE VALUE\nSCATTER")
plt.show()

plt.figure()
sns.scatterplot(stats, x="rating", y="revenue", size="share", hue="Category", sizes=(100, 900))
plt.axhline(level, ls="--", label="Mean")
plt.axvline(stats["rating"].mean(), ls=":")
plt.title("Category Performance Matrix", loc="left")
plt.legend(bbox_to_anchor=(1.05, 1), loc="upper left")
plt.savefig("matrix.png")
plt.close()

sns.heatmap(corr, annot=True, fmt=".2f", cmap="RdBu_r", center=0, vmin=-1, vmax=1)
plt.title("Drivers of Value")
