"""Charts as inline SVG, so that a page needs no script and no other file."""

import math
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

# Okabe and Ito's colours, which stay apart under colour blindness, and a grey.
COLOURS = ("#cc79a7", "#e69f00", "#009e73", "#0072b2", "#d55e00", "#999999", "#56b4e9")
_WIDTH, _LEFT, _RIGHT, _ROW, _AXIS = 960, 300, 110, 30, 28
_LONGEST_LABEL = 42
_LANE, _LANE_LEFT = 70, 200

Format = Callable[[float], str]


class Segment(NamedTuple):
    value: float
    colour: str
    title: str


class Bar(NamedTuple):
    label: str
    segments: Sequence[Segment]
    dots: Sequence[float] = ()


class Lane(NamedTuple):
    label: str
    caption: str
    marks: Sequence[tuple[float, float]]
    """Position and height."""


def _ticks(largest: float) -> list[float]:
    """Round numbers from 0 to at least `largest`."""
    largest = max(largest, 1e-9)
    power = 10 ** math.floor(math.log10(largest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 >= largest)
    return [step * count for count in range(math.ceil(largest / step) + 1)]


def _text(x: float, y: float, content: str, anchor: str, style: str = "") -> str:
    half = _LONGEST_LABEL // 2  # Long names tend to differ at their ends.
    shown = (
        content if len(content) <= _LONGEST_LABEL else f"{content[: half - 1]}…{content[-half:]}"
    )
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" class="{style}">{escape(shown)}'
        f"<title>{escape(content)}</title></text>"
    )


def _box(x: float, y: float, width: float, height: float, colour: str, title: str = "") -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
        f'fill="{colour}">{f"<title>{escape(title)}</title>" if title else ""}</rect>'
    )


def _figure(
    title: str, parts: list[str], height: float, left: float, ticks: list[float], spell: Format
) -> str:
    grid = []
    for tick in ticks:
        x = left + (_WIDTH - left - _RIGHT) * tick / ticks[-1]
        grid.append(f'<line x1="{x:.1f}" x2="{x:.1f}" y1="0" y2="{height}"/>')
        grid.append(_text(x, height + 18, spell(tick) if tick else "0", "middle", "quiet"))
    return (
        f'<svg role="img" aria-label="{escape(title)}" viewBox="0 0 {_WIDTH} {height + _AXIS}">'
        f"{''.join(grid + parts)}</svg>"
    )


def legend(entries: Sequence[tuple[str, str]]) -> str:
    keys = (
        f'<li><i style="background:{colour}"></i>{escape(name)}</li>' for name, colour in entries
    )
    return f'<ul class="legend">{"".join(keys)}</ul>'


def bar_chart(title: str, bars: Sequence[Bar], spell: Format, unit: float = 1) -> str:
    """Ticks are round in `unit`."""
    totals = [sum(segment.value for segment in bar.segments) for bar in bars]
    largest = max([0, *totals, *(dot for bar in bars for dot in bar.dots)])
    ticks = [tick * unit for tick in _ticks(largest / unit)]
    factor = (_WIDTH - _LEFT - _RIGHT) / ticks[-1]
    parts = []
    for row, (bar, total) in enumerate(zip(bars, totals, strict=True)):
        x, middle = float(_LEFT), (row + 0.5) * _ROW
        parts.append(_text(_LEFT - 10, middle + 4, bar.label, "end"))
        for segment in bar.segments:
            hint = f"{segment.title}: {spell(segment.value)}"
            parts.append(_box(x, middle - 9, segment.value * factor, 18, segment.colour, hint))
            x += segment.value * factor
        parts += [
            f'<circle cx="{_LEFT + d * factor:.1f}" cy="{middle}" r="2.5"/>' for d in bar.dots
        ]
        parts.append(
            _text(_LEFT + max([total, *bar.dots]) * factor + 8, middle + 4, spell(total), "start")
        )
    return _figure(title, parts, len(bars) * _ROW, _LEFT, ticks, spell)


def lane_chart(title: str, lanes: Sequence[Lane], end: float, spell: Format) -> str:
    """Each lane has its own height scale. Of marks on one pixel, the tallest is drawn."""
    ticks = _ticks(end)
    factor = (_WIDTH - _LANE_LEFT - _RIGHT) / ticks[-1]
    parts = []
    for row, lane in enumerate(lanes):
        floor, colour = (row + 1) * _LANE, COLOURS[(3, 1, 2, 0, 4, 6)[row % 6]]
        parts.append(_text(_LANE_LEFT - 14, floor - 32, lane.label, "end"))
        parts.append(_text(_LANE_LEFT - 14, floor - 14, lane.caption, "end", "quiet"))
        parts.append(f'<line x1="{_LANE_LEFT}" x2="{_WIDTH - _RIGHT}" y1="{floor}" y2="{floor}"/>')
        tallest: dict[int, float] = {}
        for position, height in lane.marks:
            pixel = round(_LANE_LEFT + position * factor)
            tallest[pixel] = max(tallest.get(pixel, 0), height)
        for pixel, height in tallest.items():
            drawn = max((_LANE - 14) * height / max(*tallest.values(), 1), 1)
            parts.append(_box(pixel - 2, floor - drawn, 4, drawn, colour))
    return _figure(title, parts, len(lanes) * _LANE, _LANE_LEFT, ticks, spell)
