"""Draws predicted against measured MFU as SVG: a panel for each kind of step, a mark for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

SIDE, MARGIN, TOP = 250, 50, 30
LOWEST, HIGHEST = 0.1, 0.9
BAND = 0.15  # A step time with a larger error is a miss.
# Okabe and Ito's colours, which stay apart for most colour-blind readers.
COLOURS = {
    "v3": "#000000",
    "v4": "#e69f00",
    "v5e": "#56b4e9",
    "v5p": "#009e73",
    "v6e": "#d55e00",
    "tpu7x": "#cc79a7",
}


@dataclass(frozen=True)
class Mark:
    name: str
    generation: str
    measured: float
    predicted: float


def along(mfu: float) -> float:
    return round((min(max(mfu, LOWEST), HIGHEST) - LOWEST) / (HIGHEST - LOWEST) * SIDE, 1)


def point(measured: float, predicted: float) -> str:
    return f"{along(measured)},{SIDE - along(predicted):.1f}"


def panel(title: str, marks: Sequence[Mark]) -> list[str]:
    """MFU is inversely as time, so a time that is 15% long is an MFU of 1 / 1.15 as much."""
    slow, fast = 1 / (1 + BAND), 1 / (1 - BAND)
    band = [(LOWEST, LOWEST), (LOWEST / slow, LOWEST), (HIGHEST, HIGHEST * slow)]
    band += [(HIGHEST, HIGHEST), (HIGHEST / fast, HIGHEST), (LOWEST, LOWEST * fast)]
    parts = [
        f'<polygon points="{" ".join(point(*corner) for corner in band)}" fill="#eee"/>',
        f'<path d="M0,{SIDE} {SIDE},0" stroke="#999"/>',
        f'<rect width="{SIDE}" height="{SIDE}" fill="none" stroke="#999"/>',
        f'<text x="{SIDE / 2}" y="-10" font-weight="bold">{escape(title)}</text>',
        f'<text x="{SIDE / 2}" y="{SIDE + 34}">measured MFU</text>',
    ]
    for tick in (0.2, 0.4, 0.6, 0.8):
        parts.append(f'<text x="{along(tick)}" y="{SIDE + 16}">{tick:.0%}</text>')
        parts.append(f'<text x="-17" y="{SIDE - along(tick) + 4:.1f}">{tick:.0%}</text>')
    for mark in marks:
        parts.append(
            f'<circle transform="translate({point(mark.measured, mark.predicted)})" r="3.5" '
            f'fill="{COLOURS[mark.generation]}" opacity="0.8">'
            f"<title>{escape(mark.name)}</title></circle>"
        )
    return parts


def draw(panels: Mapping[str, Sequence[Mark]]) -> str:
    width, height = len(panels) * (SIDE + MARGIN) + 25, TOP + SIDE + 70
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="12" text-anchor="middle">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text transform="translate(16,{TOP + SIDE / 2}) rotate(-90)">predicted MFU</text>',
    ]
    for index, (title, marks) in enumerate(panels.items()):
        parts.append(f'<g transform="translate({MARGIN + 10 + index * (SIDE + MARGIN)},{TOP})">')
        parts += [*panel(title, marks), "</g>"]
    x, y = MARGIN + 15, height - 12
    for generation, colour in COLOURS.items():
        parts.append(f'<circle cx="{x}" cy="{y - 4}" r="4" fill="{colour}"/>')
        parts.append(f'<text x="{x + 9}" y="{y}" text-anchor="start">{generation}</text>')
        x += 65
    parts.append(
        f'<text x="{x + 20}" y="{y}" text-anchor="start">grey: step time within 15%</text>'
    )
    return "\n".join([*parts, "</svg>", ""])
