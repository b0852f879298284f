"""As `notebook.py`, and it writes what each of the notebook's charts shows, as plain data.

The notebook shares this process and could forge that file, but only by working out the right values.
"""

import importlib
import json
import math
import os
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import notebook
from notebook import enter, prepare

__all__ = ["enter", "prepare", "run", "warm_up"]

CHARTS_FILE = "/tmp/charts.json"
PRELOADED = "numpy pandas matplotlib.pyplot matplotlib.backends.backend_agg seaborn notebook_kernel"
# A larger grid is a picture, not a table.
MAX_CELLS = 400
NOT_DRAWN = (None, "None", "none", "", " ")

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
        file.write(json.dumps(charts.describe_all()))
    return exit_code


class Charts:
    """Follows every set of axes, as `plt.show`, `plt.close`, `plt.clf` and `plt.cla` each discard some."""

    def __init__(self) -> None:
        from matplotlib.axes import Axes

        # In the order in which they were begun. One that was cleared is kept as it last was.
        self.charts: list[Json | None] = []
        self.live: dict[Any, int] = {}
        clear = Axes.clear

        # New axes clear themselves too.
        def describe_and_clear(axes: Any) -> None:
            if axes in self.live:
                self.charts[self.live[axes]] = describe(axes)
            clear(axes)
            self.live[axes] = len(self.charts)
            self.charts.append(None)

        Axes.clear = Axes.cla = describe_and_clear

    def describe_all(self) -> list[Json]:
        for axes, place in self.live.items():
            self.charts[place] = describe(axes)
        return [chart for chart in self.charts if chart]


def describe(axes: Any) -> Json | None:
    from matplotlib.legend import Legend

    if axes.name != "rectilinear" or not axes.figure or not (title := title_of(axes)):
        return None
    shown = [artist for artist in axes.get_children() if artist.get_visible()]
    legends = [artist for artist in (*shown, *axes.figure.legends) if isinstance(artist, Legend)]
    return {
        "title": title,
        "points": [point for artist in shown for point in points_of(artist)],
        "dashed_heights": [
            float(line[0, 1])
            for artist in shown
            for line in dashed_lines_of(artist)
            if len(line) > 1 and math.isfinite(line[0, 1]) and (line[:, 1] == line[0, 1]).all()
        ],
        "legend_entries": max((len(legend.get_texts()) for legend in legends), default=0),
        "texts": [
            [x, y, text.get_text()]
            for text in axes.texts
            for x, y in [text.get_unitless_position()]
            if text.get_visible() and math.isfinite(x + y)
        ],
        "heatmaps": [heatmap for artist in shown if (heatmap := heatmap_of(artist))],
    }


def title_of(axes: Any) -> str:
    """With the figure's, where the figure holds nothing else but colour bars."""
    titles = [axes.get_title(side) for side in ("left", "center", "right")]
    if [other for other in axes.figure.axes if not hasattr(other, "_colorbar")] == [axes]:
        titles.append(axes.figure.get_suptitle())
    return " ".join(" ".join(titles).split())


def points_of(artist: Any) -> Iterator[Json]:
    import numpy
    from matplotlib.collections import PathCollection
    from matplotlib.colors import to_rgba_array
    from matplotlib.lines import Line2D

    if isinstance(artist, PathCollection):
        artist.update_scalarmappable()
        places, sizes = artist.get_offsets(), artist.get_sizes()
        faces, edges = artist.get_facecolor(), artist.get_edgecolor()
    elif isinstance(artist, Line2D) and artist.get_marker() not in NOT_DRAWN:
        places, sizes = artist.get_xydata(), [artist.get_markersize() ** 2]
        faces, edges = (
            to_rgba_array(artist.get_markerfacecolor()),
            to_rgba_array(artist.get_markeredgecolor()),
        )
    else:
        return
    colours = (faces if len(faces) and faces[:, 3].any() else edges).tolist()
    places = numpy.ma.filled(places, math.nan).tolist()
    for (x, y), size, colour in zip(places, cycle(numpy.ma.filled(sizes, math.nan)), cycle(colours)):
        if math.isfinite(x + y + size) and colour[3] > 0:
            yield {"x": x, "y": y, "size": float(size), "colour": bytes_of(colour)}


def dashed_lines_of(artist: Any) -> list[Any]:
    from matplotlib.collections import LineCollection
    from matplotlib.lines import AxLine, Line2D

    if isinstance(artist, LineCollection):
        styled = zip(artist.get_segments(), cycle(artist.get_linestyle()))
        return [segment for segment, (_, dashes) in styled if dashes is not None]
    if not isinstance(artist, Line2D) or artist.get_linestyle() in ("-", *NOT_DRAWN):
        return []
    if isinstance(artist, AxLine):
        # Its data are a stand-in, which its transform stretches across the axes.
        return [(artist.get_transform() - artist.axes.transData).transform(artist.get_xydata()).round(6)]
    return [artist.get_xydata()]


def heatmap_of(artist: Any) -> Json | None:
    import numpy
    from matplotlib.collections import PolyQuadMesh, QuadMesh
    from matplotlib.image import AxesImage

    cells = artist.get_array() if isinstance(artist, AxesImage | PolyQuadMesh | QuadMesh) else None
    if (
        cells is None
        or cells.size > MAX_CELLS
        or not numpy.isfinite(numpy.array(artist.get_clim(), float)).all()
    ):
        return None
    return {
        "cells": numpy.ma.masked_invalid(cells.astype(float)).compressed().tolist(),
        "limits": [float(limit) for limit in artist.get_clim()],
        "colours": [bytes_of(artist.get_cmap()(place)) for place in (0.0, 0.5, 1.0)],
    }


def bytes_of(colour: Any) -> list[int]:
    return [round(255 * float(part)) for part in colour[:3]]
