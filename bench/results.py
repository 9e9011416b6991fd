"""The figures that a comparison yields, and their JSON form."""

import json
import statistics
from typing import NamedTuple

BASELINE = "glibc"
SUBJECT = "mmx"


class Cost(NamedTuple):
    """Seconds and KiB, or both as multiples of the baseline's."""

    time: float
    rss: float


Row = dict[str, Cost]  # by allocator
Table = dict[str, Row]  # by workload
Results = dict[str, Table]  # by suite


def relative(row: Row) -> Row:
    base = row[BASELINE]
    return {name: Cost(cost.time / base.time, cost.rss / base.rss) for name, cost in row.items()}


def geometric_means(table: Table) -> Row:
    """Each allocator's mean over the workloads, relative to the baseline."""
    rows = [relative(row) for row in table.values()]
    return {
        name: Cost(
            statistics.geometric_mean(row[name].time for row in rows),
            statistics.geometric_mean(row[name].rss for row in rows),
        )
        for name in rows[0]
    }


def to_json(results: Results) -> str:
    suites = {
        suite: {"workloads": table, "geomean": geometric_means(table)}
        for suite, table in results.items()
    }
    return json.dumps(suites, indent=1) + "\n"


def from_json(text: str) -> Results:
    return {
        suite: {
            workload: {name: Cost(*cost) for name, cost in row.items()}
            for workload, row in figures["workloads"].items()
        }
        for suite, figures in json.loads(text).items()
    }
