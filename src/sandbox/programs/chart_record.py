"""Writes the marks that a figure shows into a text chunk of its PNG, for `desks/data/company/picture.rs`.

An agent could forge the chunk, but only by working out the right values.
"""

import contextlib
import functools
import hashlib
import io
import json
import math
import re
import struct
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.cbook import open_file_cm
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.container import BarContainer
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Patch, StepPatch
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

KEYWORD = b"Plotted"
# The signature and the header chunk.
HEADER_BYTES = 33
# These keep large figures quick to save. A longer series is left out.
MAX_SERIES_POINTS = 256
MAX_MARKS = 2000
# Pillow refuses to open a picture with a megabyte of text.
MAX_RECORD_BYTES = 512 << 10
# How far a mark's middle may lie outside its axes, as a fraction of their size.
OVERHANG = 0.02
# In points: how far from a mark its paint and its label may lie. A hollow marker's paint is a wide ring.
PAINT_REACH, LABEL_REACH = 10, 40
# In points: a bar or an area is judged by this much of its end, and one that is thinner may not show at all.
SLIVER = 3
# In levels of 255: the faintest paint that shows, and how much of a tint must come through what covers it.
MIN_CONTRAST, TINT, MIN_TINT_LEFT = 6, 128, 16
# Such a label names nothing, and there may be hundreds.
VALUE_LABEL = re.compile(r"\W?[\d.,]+[ %p]*")
NOT_DRAWN = (None, "None", "none", "", " ")

Colour = tuple[float, ...]
Point = tuple[float, float]
Json = dict[str, Any]


class Look(NamedTuple):
    """What ties a mark to an entry of a legend."""

    colour: Colour
    # Its opacity, whether it is hollow, its dashes, its marker and its hatching.
    style: tuple[Any, ...]


@dataclass(eq=False)
class Mark:
    at: Point
    look: Look
    artist: Any
    # The artist, or the container of a bar.
    series: Any
    # Where it ends, if it stands on another: a stacked bar or area gives its own length as its value.
    end: Point | None = None
    # The two ends of a bar, or of an area above one place.
    span: tuple[Point, Point] | None = None
    # Its end and its span in pixels, once the mark is known to be in view.
    place: Any = None
    box: Any = None
    beside: list[str] = field(default_factory=list)


def with_record(print_png: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(print_png)
    def print_with_record(canvas: Any, filename_or_obj: Any, **options: Any) -> None:
        print_png(canvas, drawn := io.BytesIO(), **options)
        png, chunk = drawn.getvalue(), b""
        # A figure that cannot be described must still be saved.
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            chunk = chunk_of(canvas)
        with open_file_cm(filename_or_obj, "wb") as file:
            file.write(png[:HEADER_BYTES] + chunk + png[HEADER_BYTES:])

    return print_with_record


def chunk_of(canvas: Any) -> bytes:
    every_axes = [axes for outer in canvas.figure.axes for axes in (outer, *outer.child_axes)]
    panels = [axes for axes in every_axes if axes.get_visible() and axes.name != "3d" and axes.has_data()]
    marks = {axes: in_view(axes, list(islice(marks_of(axes), MAX_MARKS))) for axes in panels}
    record: Json = {"pixels": list(hashlib.sha256(canvas.buffer_rgba()).digest()), "panels": []}
    if any(marks.values()):
        sight = Sight(canvas, [mark for axes in panels for mark in marks[axes]])
        record["panels"] = [describe(axes, sight.marks_among(marks[axes]), sight) for axes in panels]
    text = json.dumps(record).encode()
    if len(text) > MAX_RECORD_BYTES:
        return b""
    body = b"zTXt" + KEYWORD + b"\0\0" + zlib.compress(text)
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


class Sight:
    """Finds which marks and texts can be seen.

    It draws the figure again, and tints what each of them paints before the next is drawn. Where the result
    still differs from the saved picture, nothing opaque came on top.
    """

    def __init__(self, canvas: Any, marks: list[Mark]) -> None:
        figure, saved = canvas.figure, numpy.asarray(canvas.buffer_rgba())
        self.point, self.legends = figure.dpi / 72, figure.findobj(Legend)
        texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
        boxes = {mark: surroundings(mark, self.point) for mark in marks}
        boxes |= {text: text.get_window_extent(canvas.renderer) for text in texts}
        self.windows = {item: window_of(box, len(saved)) for item, box in boxes.items()}
        self.painted: dict[Any, Any] = {}
        # One tinted pixel of each mark, and what last drew over it.
        self.witnesses: dict[Mark, Any] = {}
        self.covers: dict[Mark, Any] = {}

        items: dict[Any, list[Any]] = defaultdict(list, {legend: [] for legend in self.legends})
        for item in boxes:
            items[item.artist if isinstance(item, Mark) else item].append(item)
        renderer = RendererAgg(saved.shape[1], len(saved), figure.dpi)
        with contextlib.ExitStack() as undo:
            for artist, own in items.items():
                artist.draw = functools.partial(self.draw_and_tint, artist, own)
                undo.callback(delattr, artist, "draw")
            figure.draw(renderer)
        tinted = numpy.asarray(renderer.buffer_rgba())
        self.shown = {
            item
            for item, pixels in self.painted.items()
            if (contrast(tinted[pixels], saved[pixels]) >= MIN_TINT_LEFT).any()
        }

    def draw_and_tint(self, artist: Any, items: list[Any], renderer: Any) -> None:
        picture = numpy.asarray(renderer.buffer_rgba())
        witnesses = tuple(numpy.array(list(self.witnesses.values()), int).reshape(-1, 2).T)
        witnessed, befores = picture[witnesses], [picture[self.windows[item]].copy() for item in items]
        type(artist).draw(artist, renderer)
        for mark, is_covered in zip(self.witnesses, contrast(picture[witnesses], witnessed), strict=True):
            if is_covered:
                self.covers[mark] = artist
        for item, before in zip(items, befores, strict=True):
            rows, columns = window = self.windows[item]
            down, across = numpy.nonzero(contrast(picture[window], before) >= MIN_CONTRAST)
            self.painted[item] = (down + rows.start, across + columns.start)
            if isinstance(item, Mark) and len(down):
                self.witnesses[item] = (down[0] + rows.start, across[0] + columns.start)
        # All are read before any is written, as their windows overlap.
        tints = [picture[self.painted[item]] ^ (TINT, TINT, TINT, 0) for item in items]
        for item, tint in zip(items, tints, strict=True):
            picture[self.painted[item]] = tint

    def marks_among(self, marks: list[Mark]) -> list[Mark]:
        """A few of a panel's marks may lie under its labels, and fewer under another series."""
        hidden = {mark for mark in marks if mark not in self.shown}
        hidden -= {mark for mark in hidden if mark.span and mark.box.size.max() < SLIVER * self.point}
        overlapped = hidden & self.covers.keys()
        under_labels = {mark for mark in overlapped if isinstance(self.covers[mark], Legend | Text)}
        if len(under_labels) <= math.ceil(len(marks) / 5):
            hidden -= under_labels
        if len(under_series := overlapped - under_labels) <= len(marks) // 8:
            hidden -= under_series
        return [mark for mark in marks if mark not in hidden]


def surroundings(mark: Mark, point: float) -> Any:
    """Where the paint that shows its value lies."""
    corners = numpy.array([mark.place] * 2)
    if isinstance(mark.series, BarContainer):
        # A narrower bar may stand in front of its middle.
        across = 1 if mark.series.orientation == "horizontal" else 0
        corners[:, across] = numpy.sort(mark.artist.get_window_extent().get_points()[:, across])
    return Bbox(corners).padded((SLIVER if mark.span else PAINT_REACH) * point)


def window_of(box: Any, height: int) -> tuple[slice, slice]:
    """The box as rows, which count from the top, and columns."""
    edges = numpy.nan_to_num([height - box.ymax, height - box.ymin + 1, box.xmin, box.xmax + 1])
    top, bottom, left, right = edges.clip(0, 1 << 24).astype(int)
    return slice(top, bottom), slice(left, right)


def contrast(one: Any, other: Any) -> Any:
    return abs(one.astype(numpy.int16) - other).max(axis=-1)


def describe(axes: Any, marks: list[Mark], sight: Sight) -> Json:
    # The titles are among the children, with the annotations.
    texts = [*axes.get_children(), axes.xaxis.label, axes.yaxis.label]
    texts = [text for text in texts if isinstance(text, Text) and text in sight.shown]
    for text in (*texts, *axes.figure.texts):
        if text in sight.shown and not VALUE_LABEL.fullmatch(text.get_text()):
            for mark in marks_beside(text, marks, sight.point):
                mark.beside.append(text.get_text())
    beside: dict[Any, list[str]] = defaultdict(list)
    for mark in marks:
        beside[id(mark.series), mark.look] += mark.beside
        beside[mark.look] += mark.beside

    # A twin's legend is this panel's too.
    near = [key for key in sight.legends if not key.isaxes or key.axes.bbox.bounds == axes.bbox.bounds]
    entries, all_entries = entries_of(near, axes, sight), entries_of(sight.legends, axes, sight)
    legend = {look: entry_for(look, entries) for look in {mark.look for mark in marks}}
    legends_in = defaultdict(set)
    for mark in marks:
        legends_in[id(mark.series)].add(legend[mark.look])

    @functools.cache
    def hints(series: int, look: Look) -> list[str]:
        greys = (text for entry, text in all_entries if is_grey(entry.colour) and entry.style == look.style)
        return [" / ".join(sorted(legends_in[series])), entry_for(look, all_entries), " / ".join(greys)]

    return {
        "marks": [
            {
                "at": [float(value) for value in mark.at],
                "is_area": isinstance(mark.artist, PolyCollection),
                "legend": legend[mark.look],
                "hints": hints(id(mark.series), mark.look),
                "beside": " / ".join(mark.beside),
                "beside_series": beside[id(mark.series), mark.look] or beside[mark.look],
            }
            for mark in marks
        ],
        "frame": [float(value) for value in axes.bbox.bounds],
        "ticks": [ticks_of(axes.xaxis, sight), ticks_of(axes.yaxis, sight)],
        "texts": [text.get_text() for text in texts],
    }


def marks_beside(text: Any, marks: list[Mark], point: float) -> list[Mark]:
    """The nearest marks of the text's own colour, or else the nearest of all, if they are within reach."""
    colour = to_rgb(text.get_color())
    alike = [mark for mark in marks if mark.look.colour == colour and not is_grey(colour)]
    if isinstance(text, Annotation):
        anchor = text._get_position_xy(text.get_figure(root=True).canvas.renderer)
    else:
        anchor = text.get_transform().transform(text.get_unitless_position())
    boxes = numpy.array([mark.box.get_points() for mark in alike or marks]).reshape(-1, 2, 2)
    distances = numpy.hypot(*(anchor - numpy.clip(anchor, boxes.min(axis=1), boxes.max(axis=1))).T)
    reach = min(distances.min(initial=math.inf) + point, math.inf if alike else LABEL_REACH * point)
    return [mark for mark, distance in zip(alike or marks, distances, strict=True) if distance <= reach]


def is_grey(colour: Colour) -> bool:
    return max(colour) - min(colour) < 0.05


def in_view(axes: Any, marks: list[Mark]) -> list[Mark]:
    points = [(mark.end or mark.at, *(mark.span or (mark.at, mark.at))) for mark in marks]
    points = axes.transData.transform(numpy.array(points, float).reshape(-1, 2)).reshape(-1, 3, 2)
    for mark, (place, *ends) in zip(marks, points, strict=True):
        mark.place, mark.box = place, Bbox(numpy.sort(numpy.nan_to_num(ends), axis=0))
    is_shown: Any = numpy.ones(len(marks), bool)
    for frame in (axes.bbox, axes.get_figure(root=True).bbox):
        margin = OVERHANG * abs(frame.size)
        is_shown &= ((frame.min - margin <= points[:, 0]) & (points[:, 0] <= frame.max + margin)).all(axis=1)
    return [mark for mark, shown in zip(marks, is_shown, strict=True) if shown]


def ticks_of(axis: Any, sight: Sight) -> list[tuple[float, str]]:
    """From the formatter, as panels that share an axis show its labels only once."""
    places = axis.get_majorticklocs()
    texts = map(str, axis.get_major_formatter().format_ticks(places))
    shown = {item.get_text() for item in sight.shown if isinstance(item, Text)}
    return [(float(place), text if text in shown else "") for place, text in zip(places, texts, strict=True)]


def entries_of(legends: list[Any], axes: Any, sight: Sight) -> list[tuple[Look, str]]:
    return [
        (look, text.get_text())
        for legend in legends
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False)
        if text in sight.shown and (look := looks_of(handle, axes)[0])
    ]


def entry_for(look: Look, entries: list[tuple[Look, str]]) -> str:
    """The most similar entries of its colour: a reader goes by these, whatever label a series was given."""
    by_likeness = defaultdict(list)
    for entry, text in entries:
        if entry.colour == look.colour:
            by_likeness[sum(a == b for a, b in zip(entry.style, look.style, strict=True))].append(text)
    return " / ".join(by_likeness[max(by_likeness, default=0)])


def looks_of(artist: Any, axes: Any) -> list[Look | None]:
    """One for each part of the artist, by its fill or else its edge, or None if neither can be seen."""
    fills, edges, dashes, hatch = "none", "none", None, None
    markers: list[Any] = [None]
    if isinstance(artist, Line2D):
        if artist.get_marker() not in NOT_DRAWN and artist.get_markersize() > 0:
            fills, edges = artist.get_markerfacecolor(), artist.get_markeredgecolor()
            marker = MarkerStyle(artist.get_marker())
            markers = [marker.get_path().transformed(marker.get_transform())]
        if artist.get_linestyle() not in NOT_DRAWN and artist.get_linewidth() > 0:
            fills, dashes = artist.get_color(), str(artist._unscaled_dash_pattern)
        fills, edges = (to_rgba_array(colour, artist.get_alpha()) for colour in (fills, edges))
    elif isinstance(artist, Patch | Collection):
        fills, edges, hatch = artist.get_facecolor(), artist.get_edgecolor(), artist.get_hatch() or None
        if isinstance(artist, PathCollection):
            markers = artist.get_paths()[:MAX_SERIES_POINTS] or markers
    if artist is None or not artist.get_visible():
        return [None]
    *background, opacity = axes.get_facecolor()

    def seen(colours: Any) -> list[Any]:
        rows = to_rgba_array(colours)[:MAX_SERIES_POINTS]
        strengths = 255 * rows[:, 3] * (abs(rows[:, :3] - background).max(axis=1) if opacity else 1)
        pairs = zip(rows.tolist(), strengths, strict=True)
        return [row if strength >= MIN_CONTRAST else None for row, strength in pairs] or [None]

    def look(fill: Any, edge: Any, marker: Any) -> Look | None:
        if not (paint := fill or edge):
            return None
        shape = None if marker is None else marker.vertices.round(3).tobytes()
        return Look(tuple(paint[:3]), (paint[3], not fill, dashes, shape, hatch))

    parts = seen(fills), seen(edges), markers
    return list(islice(map(look, *map(cycle, parts)), max(map(len, parts))))


def marks_of(axes: Any) -> Iterator[Mark]:
    for bars in axes.containers:
        if isinstance(bars, BarContainer) and len(bars) <= MAX_SERIES_POINTS:
            for bar in bars:
                if bar.axes is axes and (look := looks_of(bar, axes)[0]):
                    yield mark_of_bar(bar, bars, look)
    for artist in (*axes.lines, *axes.collections, *axes.patches):
        points = points_of(artist, axes)
        if not 0 < len(points) <= MAX_SERIES_POINTS:
            continue
        points, looks = numpy.ma.filled(points, numpy.nan), looks_of(artist, axes)
        if not isinstance(artist, PolyCollection):
            for (x, y), look in zip(points, cycle(looks)):
                if look:
                    yield Mark((x, y), look, artist, artist)
        elif look := looks[0]:
            for x in set(points[:, 0]):
                if len(heights := points[points[:, 0] == x, 1]):
                    span = (x, heights.min()), (x, heights.max())
                    yield from (Mark((x, y), look, artist, artist, span=span) for y in set(heights))
                    yield Mark((x, numpy.ptp(heights)), look, artist, artist, end=span[1], span=span)


def mark_of_bar(bar: Any, bars: Any, look: Look) -> Mark:
    (x, y), width, height = bar.get_xy(), bar.get_width(), bar.get_height()
    if bars.orientation == "horizontal":
        at, span = (width, y + height / 2), ((x, y + height / 2), (x + width, y + height / 2))
    else:
        at, span = (x + width / 2, height), ((x + width / 2, y), (x + width / 2, y + height))
    return Mark(at, look, bar, bars, end=span[1], span=span)


def points_of(artist: Any, axes: Any) -> Any:
    """Guide lines and shaded spans have none, as they are placed by the frame."""
    if isinstance(artist, PathCollection):
        return artist.get_offsets() if artist.get_offset_transform() == axes.transData else []
    if artist.get_transform() != axes.transData:
        return []
    if isinstance(artist, Line2D):
        return artist.get_xydata()
    if isinstance(artist, StepPatch):
        values, edges, _ = artist.get_data()
        return numpy.column_stack([(edges[:-1] + edges[1:]) / 2, values])
    if isinstance(artist, LineCollection | PolyCollection) and artist.get_paths():
        return numpy.concatenate([path.vertices for path in artist.get_paths()])
    return []
