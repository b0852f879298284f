"""As `notebook.py`, and it writes what each of the notebook's figures shows, as plain data.

The notebook shares this process and could forge that file, but only by working out the right values.
"""

import importlib
import json
import os
from typing import Any

import notebook
from notebook import enter, prepare

__all__ = ["enter", "prepare", "run", "warm_up"]

CHARTS_FILE = "/tmp/charts.json"
PRELOADED = "numpy pandas matplotlib.pyplot matplotlib.backends.backend_agg seaborn notebook_kernel"
COLOUR_MAP_STOPS = 9

Json = dict[str, Any]


def warm_up() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)


def run(path: str, channel: int) -> int:
    import matplotlib

    os.close(channel)
    kernel, charts = notebook.start_kernel(), Charts()
    matplotlib.use(os.environ["MPLBACKEND"])
    exit_code = notebook.run_cells(path, kernel)
    with open(CHARTS_FILE, "w") as file:
        json.dump(charts.describe_all(), file)
    return exit_code


class Charts:
    """Follows every figure, as `plt.show`, `plt.close` and `plt.clf` each discard one."""

    def __init__(self) -> None:
        from matplotlib.figure import Figure

        self.figures: list[Any] = []
        self.cleared: list[Json] = []
        clear = Figure.clear

        # A new figure clears itself too.
        def describe_and_clear(figure: Any, *arguments: object, **options: object) -> None:
            if figure in self.figures:
                self.cleared += map(describe, figure.axes)
            else:
                self.figures.append(figure)
            clear(figure, *arguments, **options)

        Figure.clear = describe_and_clear

    def describe_all(self) -> list[Json]:
        return self.cleared + [describe(axes) for figure in self.figures for axes in figure.axes]


def describe(axes: Any) -> Json:
    from matplotlib.collections import PathCollection, QuadMesh

    legends = [legend for legend in (axes.get_legend(), *axes.figure.legends) if legend]
    grids = [*axes.images, *(mesh for mesh in axes.collections if isinstance(mesh, QuadMesh))]
    return {
        "title": " ".join(axes.get_title(side) for side in ("left", "center", "right")).strip(),
        "figure_title": axes.figure.get_suptitle(),
        "points": [
            point
            for collection in axes.collections
            if isinstance(collection, PathCollection) and collection.get_visible()
            for point in points_of(collection)
        ],
        "lines": [
            {"points": numbers(line.get_xydata()), "style": line.get_linestyle()}
            for line in axes.lines
            if line.get_visible()
        ],
        "legend": [text.get_text() for legend in legends for text in legend.get_texts()],
        "texts": [
            {"text": text.get_text(), "at": numbers([axes.convert_xunits(x), axes.convert_yunits(y)])}
            for text in axes.texts
            for x, y in [text.get_position()]
        ],
        "x_labels": [label.get_text() for label in axes.get_xticklabels()],
        "y_labels": [label.get_text() for label in axes.get_yticklabels()],
        "grids": [
            {
                "limits": numbers(grid.get_clim()),
                "colours": numbers(grid.get_cmap().resampled(COLOUR_MAP_STOPS)(range(COLOUR_MAP_STOPS))),
            }
            for grid in grids
        ],
    }


def points_of(collection: Any) -> list[Json]:
    collection.update_scalarmappable()
    colours = numbers(collection.get_facecolor()) or numbers(collection.get_edgecolor()) or [None]
    sizes = numbers(collection.get_sizes()) or [None]
    return [
        {"at": at, "colour": colours[index % len(colours)], "size": sizes[index % len(sizes)]}
        for index, at in enumerate(numbers(collection.get_offsets()))
        if None not in at
    ]


def numbers(values: object) -> Any:
    """Nested lists, with None for what is not finite."""
    import numpy

    return numpy.ma.masked_invalid(numpy.ma.asarray(values, dtype=float)).tolist()
