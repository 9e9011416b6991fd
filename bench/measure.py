"""Runs commands under allocators, for their time and peak RSS."""

import ctypes
import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from results import BASELINE, SUBJECT, Cost, Row

OWNER_SOURCE = Path(__file__).resolve().parent.parent / "tests/support/owner_helper.c"

# A VM may hand idle memory back to its host, and the first run to touch it again, above all
# through huge pages, can be 20 times slower. So each allocator runs twice in a row.
RUNS_PER_ROUND = 2

PR_SET_THP_DISABLE = 41


class BenchError(Exception):
    """The comparison cannot be trusted or cannot go on."""


@dataclass(frozen=True)
class Allocator:
    name: str
    library: str = ""  # none for the baseline
    settings: tuple[str, ...] = ()  # each VARIABLE=VALUE

    def wrap(self, command: list[str]) -> list[str]:
        # Debian links some programs, such as Redis, to jemalloc. Any preload comes before that,
        # so glibc has to be one too.
        return ["env", f"LD_PRELOAD={self.library or 'libc.so.6'}", *self.settings, *command]


class Run(NamedTuple):
    cost: Cost
    output: bytes


def disable_huge_pages() -> None:
    """For this process and all that it starts, whatever they advise."""
    arguments = map(ctypes.c_ulong, [1, 0, 0, 0])
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_THP_DISABLE, *arguments):
        raise BenchError(f"cannot disable huge pages: {os.strerror(ctypes.get_errno())}")


def compile_c(source: Path, scratch: Path, *flags: str) -> str:
    program = str(scratch / source.stem)
    compiler = ["cc", "-O2", "-D_GNU_SOURCE", "-fno-builtin", "-pthread", *flags]
    subprocess.run([*compiler, "-o", program, str(source), "-ldl"], check=True)
    return program


def require_takeover(allocators: list[Allocator], scratch: Path) -> None:
    """A missing preload, or one without malloc, would be measured as glibc."""
    owner = compile_c(OWNER_SOURCE, scratch)
    for allocator in allocators:
        if allocator.library:
            run_once([owner, allocator.library], allocator, scratch)


def run_once(command: list[str], allocator: Allocator, scratch: Path) -> Run:
    # A child of Python would start with Python's peak RSS; GNU time is small enough to hide.
    timed = ["/usr/bin/time", "-f%M", "-o", "rss", *allocator.wrap(command)]
    start = time.perf_counter()
    run = subprocess.run(timed, cwd=scratch, capture_output=True, stdin=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    if run.returncode:
        raise BenchError(
            f"{shlex.join(command)} under {allocator.name}: exit status {run.returncode}\n"
            + run.stderr.decode(errors="replace")[-2000:].rstrip()
        )
    return Run(Cost(seconds, int((scratch / "rss").read_text())), run.stdout)


@dataclass
class Bench:
    """Who is compared, and how. The baseline comes first."""

    allocators: list[Allocator]
    scratch: Path
    rounds: int
    cold: bool
    pause_seconds: float

    def subjects(self) -> list[Allocator]:
        """libmmx and its variants."""
        libraries = [each.library for each in self.allocators if each.name == SUBJECT]
        return [each for each in self.allocators if each.library in libraries]

    def repeat(self, command: list[str]) -> dict[str, list[Run]]:
        runs: dict[str, list[Run]] = {allocator.name: [] for allocator in self.allocators}
        for _ in range(self.rounds):
            for allocator in self.allocators:
                time.sleep(self.pause_seconds)
                for _ in range(1 if self.cold else RUNS_PER_ROUND):
                    runs[allocator.name].append(run_once(command, allocator, self.scratch))
        return runs

    def summarise(self, times: Iterable[float]) -> float:
        """The best of several first runs would be the one that was least cold."""
        return statistics.median(times) if self.cold else min(times)

    def measure(self, command: list[str]) -> Row:
        """The time and the median RSS of each allocator."""
        row: Row = {}
        all_runs = self.repeat(command)
        for name, runs in all_runs.items():
            if any(run.output != all_runs[BASELINE][0].output for run in runs):
                raise BenchError(
                    f"{shlex.join(command)} under {name}: the output differs from {BASELINE}'s"
                )
            row[name] = Cost(
                self.summarise(run.cost.time for run in runs),
                statistics.median(run.cost.rss for run in runs),
            )
        return row
