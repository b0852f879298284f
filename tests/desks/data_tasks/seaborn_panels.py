# A cell that follows spending_data.py.
# ruff: noqa: F821

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(15, 4))
figure.suptitle("True Value Scatter, Category Performance Matrix and Drivers of Value")
left.set_yscale("log")
sns.scatterplot(loyal, x="Age", y="Annual_Value", hue="Gender", ax=left)
left.set_title("True Value Scatter")
for row in stats.itertuples():
    middle.scatter(row.rating, row.revenue, s=row.share * 500, label=row.Category)
middle.axline((3.7, level), slope=0, dashes=(4, 2))
middle.legend()
middle.set(title="Category Performance Matrix", xlabel="Mean rating", ylabel="Revenue")
palette = sns.diverging_palette(220, 20, as_cmap=True)
sns.heatmap(corr, annot=True, fmt=".2f", cmap=palette, vmin=-1, vmax=1, ax=right)
right.set_title("Drivers of Value")
plt.close("all")
