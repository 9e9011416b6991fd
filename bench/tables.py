"""Results as text: aligned lines for a terminal, and Markdown."""

from collections.abc import Callable, Iterable

from results import BASELINE, Cost, Row, Table, geometric_means

MEANS_LABEL = f"vs {BASELINE}"

Grid = list[list[str]]  # a heading and then rows, each starting with its label


def figure(value: float) -> str:
    """Two or three digits: 4.2, 310, 1.5k, 12M."""
    for unit, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if value >= 0.9995 * unit:
            return figure(value / unit) + suffix
    return f"{value:.1f}" if value < 9.95 else f"{value:.0f}"


def absolute_cell(cost: Cost) -> str:
    return f"{cost.time:.3f} / {cost.rss / 1024:4.0f}"


def ratio_cell(cost: Cost) -> str:
    return f"{cost.time:.3f} / {cost.rss:4.2f}"


def text_line(label: str, cells: Iterable[str]) -> str:
    return f"{label:18}" + "".join(f" {cell:>14}" for cell in cells)


def text_heading(suite: str, names: Iterable[str]) -> str:
    return text_line(f"{suite}, s / MiB", names)


def text_row(workload: str, row: Row) -> str:
    return text_line(workload, map(absolute_cell, row.values()))


def text_means(table: Table) -> str:
    return text_line(MEANS_LABEL, map(ratio_cell, geometric_means(table).values()))


def text_grid(grid: Grid) -> str:
    label_width, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    return "\n".join(
        "  ".join([label.ljust(label_width), *map(str.rjust, cells, widths)])
        for label, *cells in grid
    )


def markdown_grid(grid: Grid) -> str:
    heading, *rows = grid
    rule = [":--", *["--:"] * (len(heading) - 1)]
    return "\n".join("| " + " | ".join(row) + " |" for row in [heading, rule, *rows])


def markdown_row(label: str, row: Row, cell: Callable[[Cost], str]) -> list[str]:
    """The fastest allocator's figures are bold."""
    best = min(cost.time for cost in row.values())
    texts = [(" ".join(cell(cost).split()), cost.time == best) for cost in row.values()]
    return [label, *(f"**{text}**" if bold else text for text, bold in texts)]


def markdown(suite: str, table: Table) -> str:
    means = geometric_means(table)
    return markdown_grid(
        [
            [f"{suite}, s / MiB", *means],
            *(markdown_row(workload, row, absolute_cell) for workload, row in table.items()),
            markdown_row(f"geometric mean {MEANS_LABEL}", means, ratio_cell),
        ]
    )
