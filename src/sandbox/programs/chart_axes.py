"""Describes a notebook's axes as a reader sees them, for `desks/data/spending/chart.rs`.

A place is in points from the picture's lower left corner. Only texts that can be read are given.
"""

import contextlib
import math
import warnings
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyQuadMesh, QuadMesh
from matplotlib.colors import to_rgba_array
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Annotation
from PIL import Image

# isort: split
# After the backend, whose import brings this module in through `chart_hook.py`.
from chart_record import NOT_DRAWN, Json, Look, Mark, Sight

# So a pixel is a point.
DPI = 72
# A larger grid is a picture, not a table.
MAX_CELLS = 400
# Of a chart's points, this many are looked for in the picture.
SAMPLED_POINTS = 96
# Where along a line its paint is looked for, as a bubble or the legend may lie on a part of it.
ALONG_A_LINE = (0.1, 0.5, 0.9)
MIN_FONT_POINTS = 4
# As `CHART_PICTURES` in `notebooks.rs`. A later figure takes the place of the oldest.
PICTURE_PATHS = cycle([f"/app/graded-chart-{number}.png" for number in range(1, 7)])
# A larger picture would cost the notebook time and memory.
MAX_PICTURE_PIXELS = 4_000_000


class Easel(FigureCanvasAgg):  # type: ignore[misc]
    """Takes the place of a file format, so that it gets the figure as `savefig` lays it out."""

    def print_raw(self, charts: dict[Any, Json | None], **_: object) -> None:
        self.draw()
        self.keep_picture()
        drawings = [Drawing(axes) for axes in charts]
        sight = Sight(self, [mark for drawing in drawings for mark in drawing.marks])
        charts.update({drawing.axes: drawing.describe(sight) for drawing in drawings})

    def keep_picture(self) -> None:
        """The picture is only for the owner to look at, so a failure here must not hide the chart."""
        with contextlib.suppress(Exception):
            pixels = numpy.asarray(self.buffer_rgba())
            if pixels.shape[0] * pixels.shape[1] <= MAX_PICTURE_PIXELS:
                Image.fromarray(pixels).save(next(PICTURE_PATHS), compress_level=3)


def describe_figure(figure: Any, panels: list[Any]) -> dict[Any, Json | None]:
    """A figure that cannot be drawn shows nothing."""
    charts: dict[Any, Json | None] = dict.fromkeys(panels)
    canvas = figure.canvas
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        # A notebook shows a figure with all that sticks out of it, such as a legend at its side.
        Easel(figure).print_figure(charts, format="raw", dpi=DPI, bbox_inches="tight")
    figure.set_canvas(canvas)
    return charts


def is_chart(axes: Any) -> bool:
    return axes.name == "rectilinear" and bool(axes.figure) and any(t.get_text() for t in titles_of(axes))


def titles_of(axes: Any) -> list[Any]:
    """With the figure's, where the figure holds nothing else but colour bars."""
    titles = [axes._left_title, axes.title, axes._right_title]
    is_alone = [other for other in axes.figure.axes if not hasattr(other, "_colorbar")] == [axes]
    return [*titles, axes.figure._suptitle] if is_alone and axes.figure._suptitle else titles


class Drawing:
    """What one set of axes plots, and the marks that tell whether it can be seen."""

    def __init__(self, axes: Any) -> None:
        self.axes = axes
        self.marks: list[Mark] = []
        artists = [artist for artist in axes.get_children() if artist.get_visible()]
        points = [(artist, point) for artist in artists for point in points_of(artist)]
        self.points = [point for _, point in points]
        sampled = points[:: math.ceil(len(points) / SAMPLED_POINTS) or 1]
        self.sampled = [(point, self.mark(artist, self.paint_of(artist, point))) for artist, point in sampled]
        # The sight cannot tell when an artist without a sampled point draws over one.
        self.is_crowded = len({artist for artist, _ in points}) > len({artist for artist, _ in sampled})
        self.lines = [
            (height, [self.mark(artist, place) for place in places])
            for artist in artists
            for height, places in dashed_levels_of(artist, axes)
        ]
        # The highest cell stands for all, as the middle of a colour map may be as white as the page.
        self.heatmaps = [
            (heatmap, self.mark(artist, max(heatmap["cells"], key=lambda cell: cell["value"])["place"]))
            for artist in artists
            if (heatmap := heatmap_of(artist))
        ]

    def mark(self, artist: Any, place: Any) -> Mark:
        self.marks.append(Mark((0, 0), Look((), ()), artist, artist, place=place))
        return self.marks[-1]

    def paint_of(self, artist: Any, point: Json) -> tuple[float, float]:
        """A hollow marker's paint is on its rim."""
        x, y = point["place"]
        radius = 0 if has_paint(paints_of(artist)[0]) else math.sqrt(point["size"]) / 2
        return x + math.copysign(radius, self.axes.bbox.intervalx.mean() - x), y

    def describe(self, sight: Sight) -> Json:
        axes = self.axes

        def read(*texts: Any) -> str:
            legible = [text for text in texts if text in sight.shown and text.get_size() >= MIN_FONT_POINTS]
            return " ".join(" ".join(text.get_text() for text in legible).split())

        def ticks_of(index: int, axis: Any) -> list[tuple[float, str]]:
            ticks = [(tick.get_loc(), read(tick.label1, tick.label2)) for tick in axis.majorTicks]
            ticks += [(tick.get_loc(), read(tick.label1, tick.label2)) for tick in axis.minorTicks]
            return [(axes.transData.transform((at, at))[index], label) for at, label in ticks if label]

        for point, mark in self.sampled:
            is_overlapped = mark in sight.covers or self.is_crowded
            point["sight"] = "shown" if mark in sight.shown else "overlapped" if is_overlapped else "hidden"
        # A twin's legend is this panel's too.
        legends = [key for key in sight.legends if not key.isaxes or key.axes.bbox.bounds == axes.bbox.bounds]
        return {
            "title": read(*titles_of(axes)),
            "frame": axes.bbox.get_points().tolist(),
            "axis_labels": [
                read(axes.xaxis.label) or read(axes.figure._supxlabel),
                read(axes.yaxis.label) or read(axes.figure._supylabel),
            ],
            "ticks": [ticks_of(0, axes.xaxis), ticks_of(1, axes.yaxis)],
            "points": self.points,
            "dashed_lines": [
                {"height": height, "is_shown": not sight.shown.isdisjoint(marks)}
                for height, marks in self.lines
            ],
            "legend": [
                {"colour": bytes_of(colours[0]), "text": read(text)}
                for legend in legends
                for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False)
                if read(text) and has_paint(colours := colours_of(handle)) and handle.get_visible()
            ],
            "texts": [{"place": anchor_of(text), "text": read(text)} for text in axes.texts if read(text)],
            "heatmaps": [heatmap for heatmap, mark in self.heatmaps if mark in sight.shown],
        }


def anchor_of(text: Any) -> Any:
    if isinstance(text, Annotation):
        place = text._get_position_xy(text.get_figure(root=True).canvas.renderer)
    else:
        place = text.get_transform().transform(text.get_unitless_position())
    return numpy.nan_to_num(place).tolist()


def paints_of(artist: Any) -> tuple[Any, Any]:
    """Its fills and its edges, as rows of RGBA. A line goes by its markers, if it has any."""
    fills, edges, alpha = "none", "none", None
    if isinstance(artist, Line2D) and artist.get_marker() in NOT_DRAWN:
        fills, alpha = artist.get_color(), artist.get_alpha()
    elif isinstance(artist, Line2D):
        fills, edges, alpha = artist.get_markerfacecolor(), artist.get_markeredgecolor(), artist.get_alpha()
    elif isinstance(artist, Collection | Patch):
        fills, edges = artist.get_facecolor(), artist.get_edgecolor()
    return to_rgba_array(fills, alpha), to_rgba_array(edges, alpha)


def has_paint(colours: Any) -> bool:
    return bool(colours[:, 3].any())


def colours_of(artist: Any) -> Any:
    fills, edges = paints_of(artist)
    return fills if has_paint(fills) else edges


def points_of(artist: Any) -> Iterator[Json]:
    if isinstance(artist, PathCollection):
        data, sizes, transform = artist.get_offsets(), artist.get_sizes(), artist.get_offset_transform()
    elif isinstance(artist, Line2D) and artist.get_marker() not in NOT_DRAWN:
        data, sizes, transform = artist.get_xydata(), [artist.get_markersize() ** 2], artist.get_transform()
    else:
        return
    data, sizes = numpy.ma.filled(data, math.nan), numpy.ma.filled(sizes, math.nan).tolist()
    places, colours = numpy.nan_to_num(transform.transform(data)).tolist(), colours_of(artist).tolist()
    for (x, y), place, size, colour in zip(data.tolist(), places, cycle(sizes), cycle(colours)):
        if math.isfinite(x + y + size) and size >= 0 and colour[3] > 0:
            yield {"x": x, "y": y, "place": place, "size": size, "colour": bytes_of(colour)}


def dashed_levels_of(artist: Any, axes: Any) -> Iterator[tuple[float, list[Any]]]:
    """The height of each horizontal dashed line, and some places on its part within the axes."""
    if isinstance(artist, LineCollection):
        styled = zip(artist.get_segments(), cycle(artist.get_linestyle()))
        lines = [segment for segment, (_, dashes) in styled if dashes is not None]
    elif isinstance(artist, Line2D) and artist.get_linestyle() not in ("-", *NOT_DRAWN):
        lines = [artist.get_xydata()]
    else:
        return
    for line in lines:
        places = artist.get_transform().transform(line) if len(line) > 1 else numpy.full((2, 2), math.nan)
        if numpy.isfinite(places).all() and numpy.ptp(places[:, 1]) < 0.01:
            left, right = numpy.clip([places[:, 0].min(), places[:, 0].max()], *axes.bbox.intervalx)
            height = float(axes.transData.inverted().transform(places[0])[1])
            yield height, [(left + share * (right - left), places[0, 1]) for share in ALONG_A_LINE]


def heatmap_of(artist: Any) -> Json | None:
    if not isinstance(artist, AxesImage | PolyQuadMesh | QuadMesh) or artist.get_array() is None:
        return None
    values, limits = artist.get_array(), numpy.array(artist.get_clim(), float)
    if values.size > MAX_CELLS or values.ndim > 2 or not numpy.isfinite(limits).all():
        return None
    if isinstance(artist, AxesImage):
        (rows, columns), (left, right, bottom, top) = values.shape, artist.get_extent()
        first, last = (top, bottom) if artist.origin == "upper" else (bottom, top)
        edges = numpy.linspace(left, right, columns + 1), numpy.linspace(first, last, rows + 1)
        corners = numpy.dstack(numpy.meshgrid(*edges))
    else:
        corners = artist.get_coordinates()
    middles = artist.get_transform().transform(((corners[:-1, :-1] + corners[1:, 1:]) / 2).reshape(-1, 2))
    values = numpy.ma.filled(values.astype(float), math.nan).ravel().tolist()
    pairs = zip(values, numpy.nan_to_num(middles).tolist(), strict=False)
    cells = [{"value": value, "place": place} for value, place in pairs if math.isfinite(value)]
    colours = [bytes_of(artist.get_cmap()(share)) for share in (0.0, 0.5, 1.0)]
    return {"cells": cells, "limits": limits.tolist(), "colours": colours} if cells else None


def bytes_of(colour: Any) -> list[int]:
    return [round(255 * float(part)) for part in colour[:3]]
