"""Draw a chart as SVG that stands alone, and takes the page's colours when it is inside one."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from benchmarks.report.cells import format_number
from benchmarks.report.charts import Chart, Point, Scale, Series
from plumbing.terminal import printable

_PALETTE = ("#2563c9", "#0b8a62", "#d2691e", "#8e4ec6", "#c9376b", "#0e8a9e", "#8a7a10", "#6b5b4d")
_INK, _MUTED = "var(--ink,#1c2330)", "var(--muted,#5d6878)"
_GRID, _PAPER = "var(--rule,#e4e8ee)", "var(--card,#fff)"
_CHARACTER_WIDTH = 6.6
_LEFT, _RIGHT, _BOTTOM = 58, 20, 46


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "_Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


def draw(chart: Chart, width: int = 920, height: int = 460) -> Markup:
    colours = _colours(chart.series)
    legend, top = _legend(chart.series, colours, width)
    points = [point for series in chart.series for point in series.points]
    heights = [end for point in points for end in (point.y, *(point.interval or ()))]
    across = [point.x for point in points]
    if any(series.style == "bars" for series in chart.series):  # A bar stands on zero, and is one unit wide.
        heights, across = [0, *heights], [min(across) - 1, max(across) + 1]
    x = Scale(chart.x, across, _LEFT, width - _RIGHT)
    y = Scale(chart.y, heights, height - _BOTTOM, top)
    frame = _Box(_LEFT, top, width - _RIGHT, height - _BOTTOM)
    shapes = [_tag("rect", width=width, height=height, rx=8, style=f"fill:{_PAPER}"), *legend]
    shapes += _axes(x, y, frame)
    for series, colour in zip(chart.series, colours, strict=True):
        shapes += _marks(chart, series, colour, x, y)
    shapes += _labels(chart.series, x, y, frame)
    return _tag(
        "svg",
        Markup("\n").join(shapes),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=chart.title,
        font_family="system-ui,-apple-system,Segoe UI,sans-serif",
        font_size=12,
    )


def _tag(name: str, content: str = "", **attributes: object) -> Markup:
    pairs = (
        Markup(' {}="{}"').format(key.replace("_", "-"), printable(str(value)))
        for key, value in attributes.items()
    )
    text = content if isinstance(content, Markup) else printable(content)
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(pairs), text)


def _text(text: str, x: float, y: float, anchor: str = "start", colour: str = _MUTED) -> Markup:
    return _tag("text", text, x=round(x, 1), y=round(y, 1), text_anchor=anchor, style=f"fill:{colour}")


def _colours(all_series: Sequence[Series]) -> list[str]:
    palette = itertools.cycle(f"var(--series{n},{colour})" for n, colour in enumerate(_PALETTE))
    return [_MUTED if series.style == "reference" else next(palette) for series in all_series]


def _stroke(series: Series, colour: str) -> str:
    pattern = "stroke-width:1.3;stroke-dasharray:5 4" if series.style == "reference" else "stroke-width:2.2"
    return f"fill:none;stroke:{colour};stroke-linejoin:round;{pattern}"


def _dot(series: Series, colour: str) -> str:
    if series.style == "rings":
        return f"fill:transparent;stroke:{colour};stroke-width:2"
    return f"fill:{colour};stroke:{_PAPER}"


def _path(series: Series, x: Scale, y: Scale) -> list[tuple[float, float]]:
    """The line's corners in pixels. A straight line bends on a log scale, so long stretches go in steps."""
    corners = [(x(point.x), y(point.y)) for point in series.points[:1]]
    for start, end in itertools.pairwise(series.points):
        steps = 1 + int(abs(x(end.x) - x(start.x)) // 4)
        for share in (step / steps for step in range(1, steps + 1)):
            corners.append((x(start.x + share * (end.x - start.x)), y(start.y + share * (end.y - start.y))))
    return corners


def _legend(all_series: Sequence[Series], colours: Sequence[str], width: int) -> tuple[list[Markup], int]:
    """The legend's shapes, and the height at which the plot can start."""
    shapes: list[Markup] = []
    left, top = float(_LEFT), 18
    for series, colour in zip(all_series, colours, strict=True):
        if not series.name:
            continue
        length = 44 + len(series.name) * _CHARACTER_WIDTH
        if left > _LEFT and left + length > width:
            left, top = _LEFT, top + 18
        if series.style in ("points", "rings", "bars"):
            shapes.append(_tag("circle", cx=round(left + 12), cy=top, r=4.5, style=_dot(series, colour)))
        else:
            shapes.append(_tag("path", d=f"M{left:.0f} {top}h18", style=_stroke(series, colour)))
        shapes.append(_text(series.name, left + 24, top + 4, colour=_INK))
        left += length
    return shapes, top + 24 if shapes else top


def _axes(x: Scale, y: Scale, frame: _Box) -> Iterator[Markup]:
    grid = f"stroke:{_GRID}"
    free_from = 0.0
    for tick in x.ticks:
        yield _tag("path", d=f"M{x(tick)} {frame.top}V{frame.bottom}", style=grid)
        half = (len(x.tick_label(tick)) + 1) * _CHARACTER_WIDTH / 2
        if x(tick) - half >= free_from and x(tick) + half <= frame.right + _RIGHT + _CHARACTER_WIDTH:
            yield _text(x.tick_label(tick), x(tick), frame.bottom + 17, "middle")
            free_from = x(tick) + half
    for tick in y.ticks:
        yield _tag("path", d=f"M{frame.left} {y(tick)}H{frame.right}", style=grid)
        yield _text(y.tick_label(tick), frame.left - 7, y(tick) + 4, "end")
    yield _text(x.label, (frame.left + frame.right) / 2, frame.bottom + 37, "middle")
    yield _tag("g", _text(y.label, -(frame.top + frame.bottom) / 2, 14, "middle"), transform="rotate(-90)")


def _marks(chart: Chart, series: Series, colour: str, x: Scale, y: Scale) -> Iterator[Markup]:
    if series.style in ("line", "reference"):
        corners = " ".join(f"{across},{down}" for across, down in _path(series, x, y))
        yield _tag("polyline", points=corners, style=_stroke(series, colour))
    if series.style == "bars":
        yield from (_bar(chart, series, point, colour, x, y) for point in series.points)
    if series.style in ("reference", "bars"):
        return
    previous = (0.0, 0.0)
    for point in series.points:
        if not (point.label or point.interval) and math.dist(previous, (x(point.x), y(point.y))) < 9:
            continue
        previous = x(point.x), y(point.y)
        if point.interval:
            whisker = f"M{x(point.x)} {y(point.interval[0])}V{y(point.interval[1])}"
            yield _tag("path", d=whisker, style=f"stroke:{colour};stroke-width:1.5;opacity:.45")
        yield _tag(
            "circle",
            _tag("title", _tooltip(chart, series, point)),
            cx=x(point.x),
            cy=y(point.y),
            r=7 if series.style == "rings" else 5.5 if point.label else 3.5,
            style=_dot(series, colour),
        )


def _bar(chart: Chart, series: Series, point: Point, colour: str, x: Scale, y: Scale) -> Markup:
    width = max(min(0.8 * (x(point.x + 1) - x(point.x)), 60), 1.5)
    return _tag(
        "rect",
        _tag("title", _tooltip(chart, series, point)),
        x=round(x(point.x) - width / 2, 1),
        y=y(point.y),
        width=round(width, 1),
        height=round(y(0) - y(point.y), 1),
        style=f"fill:{colour}",
    )


def _tooltip(chart: Chart, series: Series, point: Point) -> str:
    place = f"{format_number(point.y, chart.y.kind)} at {format_number(point.x, chart.x.kind)}"
    return " · ".join(filter(None, (point.label or series.name, point.detail, place)))


def _labels(all_series: Sequence[Series], x: Scale, y: Scale, frame: _Box) -> Iterator[Markup]:
    """Put each label in the emptiest place around its point; in a crowd, the tooltip has to do."""
    points = [point for series in all_series if series.style != "reference" for point in series.points]
    marks = [_Box(x(point.x) - 5, y(point.y) - 5, x(point.x) + 5, y(point.y) + 5) for point in points]
    lines = (series for series in all_series if series.style in ("line", "reference"))
    marks += [_Box(*corner, *corner) for series in lines for corner in _path(series, x, y)]
    written: list[_Box] = []
    for point in points:
        if not point.label:
            continue
        places = [
            place
            for place in _places_around(x(point.x), y(point.y), len(point.label) * _CHARACTER_WIDTH)
            if frame.left <= place.left and place.right <= frame.right + _RIGHT
            if not any(map(place.overlaps, written))
        ]
        if places:
            place = min(places, key=lambda candidate: sum(map(candidate.overlaps, marks)))
            written.append(place)
            before = place.right < x(point.x)
            edge, anchor = (place.right, "end") if before else (place.left, "start")
            halo = f"stroke:{_PAPER};stroke-width:3;paint-order:stroke;pointer-events:none"
            yield _tag("g", _text(point.label, edge, place.bottom - 3, anchor, _INK), style=halo)


def _places_around(x: float, y: float, length: float) -> Iterator[_Box]:
    for rise, gap in ((0, 11), (-14, 8), (14, 8)):
        for left in (x + gap, x - gap - length):
            yield _Box(left, y - rise - 7, left + length, y - rise + 7)
