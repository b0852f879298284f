"""Writes the marks that a figure shows into a text chunk of its PNG, for `desks/data/company/picture.rs`.

An agent could forge the chunk, but only by working out the right values.
"""

import contextlib
import functools
import hashlib
import io
import json
import struct
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy
from matplotlib.cbook import open_file_cm
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.container import BarContainer
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, StepPatch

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
NOT_DRAWN = (None, "None", "none", "", " ")

Colour = tuple[float, ...]
Json = dict[str, Any]


class Mark(NamedTuple):
    x: float
    y: float
    colour: Colour | None
    # Where it ends, if it stands on another: a stacked bar or area gives its own length as its value.
    end: tuple[float, float] | None = None
    is_area: bool = False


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
    panels = [axes for outer in canvas.figure.axes for axes in (outer, *outer.child_axes)]
    panels = [axes for axes in panels if axes.get_visible() and axes.name != "3d" and axes.has_data()]
    record = {
        "pixels": list(hashlib.sha256(canvas.buffer_rgba()).digest()),
        "panels": [describe(axes, panels) for axes in panels],
    }
    text = json.dumps(record).encode()
    if len(text) > MAX_RECORD_BYTES:
        return b""
    body = b"zTXt" + KEYWORD + b"\0\0" + zlib.compress(text)
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def describe(axes: Any, panels: list[Any]) -> Json:
    marks = in_view(axes, [mark for mark in islice(marks_of(axes), MAX_MARKS) if mark.colour])
    heading = " ".join([*(axes.get_title(side) for side in ("left", "center", "right")), axes.get_ylabel()])
    # Where each series has a panel of its own, headings take the place of a legend.
    has_twin = sum(other.bbox.bounds == axes.bbox.bounds for other in panels) > 1
    # A guide line has two points, and is no series.
    series = sum(count > 2 for count in Counter(mark.colour for mark in marks).values())
    labels = legend_of(axes)
    unlisted = heading if len(panels) > 1 and series == 1 and not has_twin and not labels else ""
    return {
        "marks": [
            {
                "at": [float(mark.x), float(mark.y)],
                "label": labels.get(mark.colour, unlisted),
                "is_area": mark.is_area,
            }
            for mark in marks
        ],
        "ticks": [ticks_of(axes.xaxis), ticks_of(axes.yaxis)],
        "text": " ".join([heading, axes.get_xlabel(), *(text.get_text() for text in axes.texts)]),
    }


def in_view(axes: Any, marks: list[Mark]) -> list[Mark]:
    places = numpy.array([mark.end or (mark.x, mark.y) for mark in marks], float).reshape(-1, 2)
    places = axes.transData.transform(places)
    is_shown: Any = numpy.ones(len(marks), bool)
    for frame in (axes.bbox, axes.get_figure(root=True).bbox):
        margin = OVERHANG * abs(frame.size)
        is_shown &= ((frame.min - margin <= places) & (places <= frame.max + margin)).all(axis=1)
    return [mark for mark, shown in zip(marks, is_shown, strict=True) if shown]


def ticks_of(axis: Any) -> list[tuple[float, str]]:
    """From the formatter, as panels that share an axis show its labels only once."""
    places = axis.get_majorticklocs()
    texts = axis.get_major_formatter().format_ticks(places)
    return [(float(place), str(text)) for place, text in zip(places, texts, strict=True)]


def legend_of(axes: Any) -> dict[Colour | None, str]:
    """What a reader takes each colour to mean, whatever label its series was given."""
    labels: dict[Colour | None, str] = {}
    for legend in (*axes.get_children(), *axes.figure.legends):
        if isinstance(legend, Legend) and legend.get_visible():
            for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
                colour = colours_of(handle, axes)[0]
                labels[colour] = f"{labels.get(colour, '')} {text.get_text()}".strip()
    return labels


def colours_of(artist: Any, axes: Any) -> list[Colour | None]:
    """One for each part of the artist: its fill, or else its edge, or None if neither can be seen."""
    fills, edges = "none", "none"
    if isinstance(artist, Line2D) and artist.get_alpha() != 0:
        has_marker = artist.get_marker() not in NOT_DRAWN and artist.get_markersize() > 0
        if artist.get_linestyle() not in NOT_DRAWN and artist.get_linewidth() > 0:
            fills = artist.get_color()
        elif has_marker:
            fills = artist.get_markerfacecolor()
        if has_marker:
            edges = artist.get_markeredgecolor()
    elif isinstance(artist, Patch | Collection):
        fills, edges = artist.get_facecolor(), artist.get_edgecolor()
    if artist is None or not artist.get_visible():
        return [None]

    def seen(colours: Any) -> list[Colour | None]:
        rows = map(tuple, to_rgba_array(colours)[:MAX_SERIES_POINTS].tolist())
        return [row[:3] if row[3] > 0 and row != axes.get_facecolor() else None for row in rows] or [None]

    return [fill or edge for fill, edge in zip(seen(fills), cycle(seen(edges)))]


def marks_of(axes: Any) -> Iterator[Mark]:
    for bars in axes.containers:
        if isinstance(bars, BarContainer) and len(bars) <= MAX_SERIES_POINTS:
            yield from (mark_of_bar(bar, bars.orientation) for bar in bars if bar.axes is axes)
    for artist in (*axes.lines, *axes.collections, *axes.patches):
        points = points_of(artist, axes)
        if not 0 < len(points) <= MAX_SERIES_POINTS:
            continue
        points, colours = numpy.ma.filled(points, numpy.nan), colours_of(artist, axes)
        is_area = isinstance(artist, PolyCollection)
        for (x, y), colour in zip(points, cycle(colours)):
            yield Mark(x, y, colour, is_area=is_area)
        if is_area:
            for x in set(points[:, 0]):
                if len(heights := points[points[:, 0] == x, 1]):
                    yield Mark(x, numpy.ptp(heights), colours[0], end=(x, heights.max()), is_area=True)


def mark_of_bar(bar: Any, orientation: str) -> Mark:
    (x, y), width, height = bar.get_xy(), bar.get_width(), bar.get_height()
    colour = colours_of(bar, bar.axes)[0]
    if orientation == "horizontal":
        return Mark(width, y + height / 2, colour, end=(x + width, y + height / 2))
    return Mark(x + width / 2, height, colour, end=(x + width / 2, y + height))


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
