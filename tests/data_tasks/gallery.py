"""Draws charts in many styles, as NAME.png, and the same axes without their marks, as NAME-empty.png."""

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns

days = np.arange(1, 29)
values = 2.8 + 0.03 * np.sin(days * 2) - 0.1 * (days > 20)


def from_zero(axes):
    axes.plot(days, values, color="black")


STYLES = {
    "black-line-at-the-top": ("default", {}, from_zero, {}),
    "grey-bars": ("ggplot", {}, lambda axes: axes.bar([5, 15, 25], [2.9, 2.8, 2.9], 8, color="grey"), {}),
    "pale-bars": (
        sns.axes_style("whitegrid"),
        {},
        lambda axes: axes.bar(days, values, color="lightblue"),
        {},
    ),
    "few-dots": (sns.axes_style("darkgrid"), {}, lambda axes: axes.scatter([5, 12, 22], [1, 2, 0.5]), {}),
    "dark": ("dark_background", {}, lambda axes: axes.step(days, values / 2), {}),
    "clear": ("default", {}, lambda axes: axes.fill_between(days, values), {"transparent": True}),
    "panels": ("default", {"ncols": 2}, lambda axes: axes.plot(days, values / 3), {}),
    "large": ("default", {"figsize": (12, 6)}, from_zero, {"dpi": 300, "bbox_inches": "tight"}),
    "open-frame": (
        {"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.linestyle": "--"},
        {},
        lambda axes: axes.barh([1, 2], [10, 20], 0.5),
        {},
    ),
    "small": ({"axes.grid": True}, {"figsize": (4, 3)}, lambda axes: axes.plot(days, days / 10, "r:"), {}),
}

for name, (style, layout, draw, saving) in STYLES.items():
    with plt.style.context(style):
        figure, panels = plt.subplots(squeeze=False, **layout)
        for axes in panels.flat:
            axes.set(xlim=(0, 30), ylim=(0, 3), xlabel="Day", ylabel="Events a user")
            axes.set_title("Engagement by day", color="firebrick")
        figure.savefig(f"{name}-empty.png", **saving)
        for axes in panels.flat:
            draw(axes)
        figure.savefig(f"{name}.png", **saving)

# A letter of this title nearly touches a grid line.
figure, axes = plt.subplots()
axes.set_title("Engagement trend")
axes.grid()
figure.savefig("low-letter-empty.png")
