"""Runs commands under allocators, for their time and peak RSS."""

import shlex
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from results import BASELINE, Cost, Row

OWNER_SOURCE = Path(__file__).resolve().parent.parent / "tests/support/owner_helper.c"

# A VM may hand idle memory back to its host, and the first run to touch it again, above all
# through huge pages, can be 20 times slower. So each allocator runs twice in a row.
RUNS_PER_ROUND = 2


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


def require_takeover(allocators: list[Allocator], scratch: Path) -> None:
    """A missing preload, or one without malloc, would be measured as glibc."""
    owner = str(scratch / "owner_helper")
    compile_it = ["cc", "-D_GNU_SOURCE", "-fno-builtin", "-o", owner, str(OWNER_SOURCE), "-ldl"]
    subprocess.run(compile_it, check=True)
    for allocator in allocators:
        if allocator.library:
            run_once([owner, allocator.library], allocator, scratch)


def run_once(command: list[str], allocator: Allocator, scratch: Path) -> tuple[Cost, bytes]:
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
    return Cost(seconds, int((scratch / "rss").read_text())), run.stdout


def measure(command: list[str], allocators: list[Allocator], rounds: int, scratch: Path) -> Row:
    """The best time and the median RSS of each allocator. The baseline must come first."""
    costs: dict[str, list[Cost]] = {allocator.name: [] for allocator in allocators}
    expected = None
    for _ in range(rounds):
        for allocator in allocators:
            for _ in range(RUNS_PER_ROUND):
                cost, output = run_once(command, allocator, scratch)
                if expected is None:
                    expected = output
                if output != expected:
                    raise BenchError(
                        f"{shlex.join(command)} under {allocator.name}: "
                        f"the output differs from {BASELINE}'s"
                    )
                costs[allocator.name].append(cost)
    return {
        name: Cost(min(run.time for run in runs), statistics.median(run.rss for run in runs))
        for name, runs in costs.items()
    }
