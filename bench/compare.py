"""Runs suites under several allocators, through `mmx compare`, for time and peak RSS.

glibc is always included. Time is the best run and RSS the median. A run that fails, or
whose output differs from glibc's, is an error.

modes, named like suites:
  calls    Mean time of each entry point from 1 byte to 1 GiB, in one thread, on batches of
           up to 64 blocks whose first byte is written.
  latency  Time of single calls while a heap grows, churns, is freed and idles for 2 s. Time
           spent preempted is taken out. Interrupts and a VM's host cannot be, so each figure
           is its best over the runs, and "no call" shows what the machine adds by itself.
  sharing  Atomic read-modify-writes, and those that try to take a lock, in a counting build of
           libmmx. Global words are the library's static variables. Any other is the own
           word of the first thread to use it. Peers are not counted.

examples:
  scripts/bench
  scripts/bench patterns --only pair,batch snmalloc=/opt/lib/libsnmallocshim.so
  scripts/bench programs quiet=mmx,MMX_STATS=off --json run.json
  scripts/bench wide --cold --no-huge-pages
  scripts/bench calls --only malloc,calloc a64=mmx,MMX_ALIGN=64
  scripts/bench --load run.json --markdown --svg chart.svg
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TextIO

import tables
from chart import chart
from measure import Allocator, Bench, BenchError
from modes import MODES
from results import BASELINE, Results, Table, from_json, to_json
from suite import DEFAULT_NAMES, Suite, builtin_names, read_suite


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="SUITE | MODE | NAME=LIBRARY[,VARIABLE=VALUE...]",
        help=f"a suite: {', '.join(builtin_names())} or a path "
        f"(default: {' and '.join(DEFAULT_NAMES)});\n"
        f"a mode: {', '.join(MODES)};\n"
        "or an allocator, where LIBRARY is a path or an earlier NAME",
    )
    parser.add_argument("-n", "--rounds", type=int, default=3, help="of two runs each (default 3)")
    parser.add_argument("--only", metavar="A,B", help="run only these workloads, calls or heaps")
    parser.add_argument("--cold", action="store_true", help="one run a round, and the median time")
    parser.add_argument(
        "--pause",
        type=float,
        default=0,
        metavar="SECONDS",
        help="idle before each allocator's turn, so that a VM's host takes free memory back",
    )
    parser.add_argument("--no-huge-pages", action="store_true", help="deny them to every allocator")
    parser.add_argument("--markdown", action="store_true", help="print the result as Markdown")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="write a chart of the suites")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the suites' figures")
    parser.add_argument("--load", type=Path, metavar="FILE", help="show a --json file; run nothing")
    parser.add_argument("--mmx", type=Path, default="mmx", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.pause < 0:
        parser.error("--pause must not be negative")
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


def choose(names: list[str], only: str | None) -> tuple[list[Suite], dict[str, list[str]]]:
    """The suites, and the cases of each mode, that are left to run."""
    suites = [read_suite(name) for name in names or DEFAULT_NAMES if name not in MODES]
    modes = {name: MODES[name].cases for name in names if name in MODES}
    if only:
        wanted = set(only.split(","))
        if unknown := wanted.difference(*(suite.workloads for suite in suites), *modes.values()):
            raise BenchError(f"no such workload: {', '.join(sorted(unknown))}")
        for suite in suites:
            suite.workloads = {name: run for name, run in suite.workloads.items() if name in wanted}
        modes = {name: [case for case in cases if case in wanted] for name, cases in modes.items()}
    return (
        [suite for suite in suites if suite.workloads],
        {name: cases for name, cases in modes.items() if cases},
    )


def run_suite(suite: Suite, bench: Bench, progress: TextIO) -> Table:
    def show(line: str) -> None:
        print(line, file=progress, flush=True)

    suite.prepare(bench.scratch)
    show(tables.text_heading(suite.path.stem, (allocator.name for allocator in bench.allocators)))
    table: Table = {}
    for workload, command in suite.workloads.items():
        table[workload] = bench.measure(command)
        show(tables.text_row(workload, table[workload]))
    show(tables.text_means(table) + "\n")
    return table


def run_all(arguments: argparse.Namespace, scratch: Path) -> Results:
    allocators = parse_allocators([word for word in arguments.words if "=" in word])
    suites, modes = choose([word for word in arguments.words if "=" not in word], arguments.only)
    if not suites and (arguments.json or arguments.svg):
        raise BenchError("--json and --svg need a suite; for a mode, use --markdown")
    bench = Bench(
        mmx=arguments.mmx,
        allocators=allocators,
        scratch=scratch,
        rounds=arguments.rounds,
        cold=arguments.cold,
        pause_seconds=arguments.pause,
        no_huge_pages=arguments.no_huge_pages,
    )

    render = tables.markdown_grid if arguments.markdown else tables.text_grid
    for name, cases in modes.items():
        for grid in MODES[name].run(bench, cases):
            print(render(grid) + "\n", flush=True)
    progress = sys.stderr if arguments.markdown else sys.stdout
    return {suite.path.stem: run_suite(suite, bench, progress) for suite in suites}


def main() -> None:
    arguments = parse_arguments()
    if arguments.load:
        results = from_json(arguments.load.read_text())
    else:
        with tempfile.TemporaryDirectory(prefix="mmx-bench-") as scratch:
            results = run_all(arguments, Path(scratch))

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
