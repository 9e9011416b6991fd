"""Runs suites under several allocators, interleaved, and compares time and peak RSS.

glibc is always included. Time is the best run and RSS the median. A run that fails, or
whose output differs from glibc's, is an error.

examples:
  scripts/bench
  scripts/bench patterns --only pair,batch snmalloc=/opt/lib/libsnmallocshim.so
  scripts/bench programs quiet=mmx,MMX_STATS=off --json run.json
  scripts/bench --load run.json --markdown --svg chart.svg
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import tables
from chart import chart
from measure import Allocator, BenchError, measure, require_takeover
from results import BASELINE, Results, Table, from_json, to_json
from suite import DEFAULT_NAMES, Suite, builtin_names, read_suite


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="SUITE | NAME=LIBRARY[,VARIABLE=VALUE...]",
        help=f"a suite: {', '.join(builtin_names())} or a path "
        f"(default: {' and '.join(DEFAULT_NAMES)});\n"
        "or an allocator, where LIBRARY is a path or an earlier NAME",
    )
    parser.add_argument("-n", "--rounds", type=int, default=3, help="of two runs each (default 3)")
    parser.add_argument("--only", metavar="A,B", help="run only these workloads")
    parser.add_argument("--markdown", action="store_true", help="print the result as Markdown")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="write a chart")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures")
    parser.add_argument("--load", type=Path, metavar="FILE", help="show a --json file; run nothing")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def parse_allocators(words: list[str]) -> list[Allocator]:
    known = {BASELINE: Allocator(BASELINE)}
    for word in words:
        name, definition = word.split("=", 1)
        library, *settings = definition.split(",")
        if name in known:
            raise BenchError(f"two allocators are named {name}")
        if not all("=" in setting for setting in settings):
            raise BenchError(f"{word}: a setting has the form VARIABLE=VALUE")
        base = known.get(library) or Allocator(name, str(Path(library).resolve()))
        known[name] = Allocator(name, base.library, (*base.settings, *settings))
    return list(known.values())


def choose_suites(names: list[str], only: str | None) -> list[Suite]:
    suites = [read_suite(name) for name in names or DEFAULT_NAMES]
    if only:
        wanted = set(only.split(","))
        if unknown := wanted.difference(*(suite.workloads for suite in suites)):
            raise BenchError(f"no such workload: {', '.join(sorted(unknown))}")
        for suite in suites:
            suite.workloads = {name: run for name, run in suite.workloads.items() if name in wanted}
    return [suite for suite in suites if suite.workloads]


def run_suites(arguments: argparse.Namespace, scratch: Path) -> Results:
    allocators = parse_allocators([word for word in arguments.words if "=" in word])
    suites = choose_suites([word for word in arguments.words if "=" not in word], arguments.only)
    require_takeover(allocators, scratch)

    def show(line: str) -> None:
        print(line, file=sys.stderr if arguments.markdown else sys.stdout, flush=True)

    results: Results = {}
    for suite in suites:
        suite.prepare(scratch)
        show(tables.text_heading(suite.path.stem, (allocator.name for allocator in allocators)))
        table: Table = {}
        for workload, command in suite.workloads.items():
            table[workload] = measure(command, allocators, arguments.rounds, scratch)
            show(tables.text_row(workload, table[workload]))
        show(tables.text_means(table) + "\n")
        results[suite.path.stem] = table
    return results


def main() -> None:
    arguments = parse_arguments()
    if arguments.load:
        results = from_json(arguments.load.read_text())
    else:
        with tempfile.TemporaryDirectory(prefix="mmx-bench-") as scratch:
            results = run_suites(arguments, Path(scratch))

    if arguments.markdown or arguments.load:
        print("\n\n".join(tables.markdown(suite, table) for suite, table in results.items()))
    if arguments.json:
        arguments.json.write_text(to_json(results))
    if arguments.svg:
        arguments.svg.write_text(chart(results))


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
