"""Results as an SVG dot plot: a line per workload, a panel each for time and for peak RSS."""

import math
from dataclasses import dataclass
from html import escape

from results import BASELINE, Results, Row, geometric_means, relative

WIDTH = 960
LINE_HEIGHT = 22
FIRST_LINE = 92
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
# Outlines around the origin. The first allocator is the subject and gets a solid disc.
DISC = "M-5,0a5,5 0 1,0 10,0a5,5 0 1,0 -10,0"
SHAPES = ["M-4,-4h8v8h-8z", "M0,-5l5,9h-10z", "M0,-5l5,5l-5,5l-5,-5z", "M0,5l5,-9h-10z", DISC]


@dataclass
class Panel:
    """A logarithmic axis from 2**low to 2**high, for one field of Cost."""

    title: str
    field: int
    left: int
    width: int
    low: int = 0
    high: int = 1

    def fit(self, rows: list[Row]) -> None:
        powers = [math.log2(cost[self.field]) for row in rows for cost in row.values()]
        self.low = math.floor(min(powers))
        self.high = max(math.ceil(max(powers)), self.low + 1)

    def x(self, ratio: float) -> float:
        return self.left + self.width * (math.log2(ratio) - self.low) / (self.high - self.low)


def text(x: float, y: float, words: str, anchor: str = "start", bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return (
        f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'
    )


def marker(x: float, y: float, index: int) -> str:
    colour = COLOURS[index % len(COLOURS)]
    shape, fill = (SHAPES[(index - 1) % len(SHAPES)], "none") if index else (DISC, colour)
    return (
        f'<path transform="translate({x:.1f},{y:.0f})" d="{shape}" fill="{fill}" '
        f'stroke="{colour}" stroke-width="1.5"/>'
    )


def legend(names: list[str]) -> list[str]:
    parts = []
    x = 20
    for index, name in enumerate(names):
        parts += [marker(x, 20, index), text(x + 12, 20, name)]
        x += 44 + 8 * len(name)
    return parts


def axis(panel: Panel, bottom: int) -> list[str]:
    parts = [text(panel.left + panel.width / 2, 48, panel.title, "middle", bold=True)]
    for power in range(panel.low, panel.high + 1):
        x = panel.x(2**power)
        label = BASELINE if power == 0 else f"{2**power}" if power > 0 else f"1/{2**-power}"
        colour = "#444" if power == 0 else "#ccc"
        parts += [
            text(x, 68, label, "middle"),
            f'<path d="M{x:.1f},{FIRST_LINE - LINE_HEIGHT // 2}V{bottom}" stroke="{colour}"/>',
        ]
    return parts


def chart(results: Results) -> str:
    lines: list[tuple[str, Row, bool]] = []  # label, ratios, and whether it is a suite's mean
    for suite, table in results.items():
        lines.append((f"{suite}, mean", geometric_means(table), True))
        lines += [(workload, relative(row), False) for workload, row in table.items()]
    names = [name for name in lines[0][1] if name != BASELINE]
    panels = [Panel("Time (left is faster)", 0, 160, 440), Panel("Peak RSS", 1, 660, 270)]
    bottom = FIRST_LINE + LINE_HEIGHT * len(lines) - LINE_HEIGHT // 2
    for panel in panels:
        panel.fit([row for _, row, _ in lines])

    bands, marks = [], []
    for number, (label, row, is_mean) in enumerate(lines):
        y = FIRST_LINE + LINE_HEIGHT * number
        shade = "#dde3ea" if is_mean else "#f5f5f5" if number % 2 == 0 else "white"
        bands.append(
            f'<path d="M8,{y}H{WIDTH - 8}" stroke="{shade}" stroke-width="{LINE_HEIGHT}"/>'
        )
        marks.append(text(14 if is_mean else 26, y, label, bold=is_mean))
        # Backwards, so that the subject is drawn on top.
        for index, name in reversed(list(enumerate(names))):
            marks += [marker(panel.x(row[name][panel.field]), y, index) for panel in panels]

    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 10}" '
            f'viewBox="0 0 {WIDTH} {bottom + 10}" font-family="sans-serif" font-size="13">',
            f"<title>Time and peak RSS of each allocator, relative to {BASELINE}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *legend(names),
            *bands,
            *(part for panel in panels for part in axis(panel, bottom)),
            *marks,
            "</svg>\n",
        ]
    )
