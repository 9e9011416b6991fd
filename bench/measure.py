"""Runs commands under allocators, through `mmx compare`."""

import json
import shlex
import statistics
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from results import BASELINE, SUBJECT, Cost, Row

# A VM may hand idle memory back to its host, and the first run to touch it again, above all
# through huge pages, can be 20 times slower. So each allocator runs twice in a row.
RUNS_PER_ROUND = 2


class BenchError(Exception):
    """The comparison cannot be trusted or cannot go on."""


@dataclass(frozen=True)
class Allocator:
    name: str
    # Debian links some programs, such as Redis, to jemalloc. Any preload comes before that, so
    # glibc has to be one too.
    library: str = "glibc"
    settings: tuple[str, ...] = ()  # each VARIABLE=VALUE

    def option(self) -> str:
        return f"--candidate={self.name}={','.join([self.library, *self.settings])}"


def compile_c(source: Path, scratch: Path, *flags: str) -> str:
    program = str(scratch / source.stem)
    compiler = ["cc", "-O2", "-D_GNU_SOURCE", "-fno-builtin", "-pthread", *flags]
    subprocess.run([*compiler, "-o", program, str(source), "-ldl"], check=True)
    return program


@dataclass
class Bench:
    """Who is compared, and how. The baseline comes first."""

    mmx: Path
    allocators: list[Allocator]
    scratch: Path
    rounds: int
    cold: bool
    pause_seconds: float
    no_huge_pages: bool

    def subjects(self) -> list[Allocator]:
        """libmmx and its variants."""
        libraries = [each.library for each in self.allocators if each.name == SUBJECT]
        return [each for each in self.allocators if each.library in libraries]

    def compare(self, command: list[str], *options: str) -> dict[str, Any]:
        """What `mmx compare` says of each allocator, if all went well."""
        method = [f"--runs={self.rounds}", f"--pause={self.pause_seconds}", "--timeout=0"]
        method += [] if self.cold else [f"--repeat={RUNS_PER_ROUND}", "--best"]
        method += ["--no-huge-pages"] if self.no_huge_pages else []
        candidates = [allocator.option() for allocator in self.allocators]
        run = subprocess.run(
            [str(self.mmx), "compare", "--json", *method, *options, *candidates, "--", *command],
            cwd=self.scratch,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        words = shlex.join(command)
        if not run.stdout:
            raise BenchError(f"cannot measure {words}")
        comparison = json.loads(run.stdout)
        if comparison["output_varies"]:
            raise BenchError(f"{words}: the output varies even under {BASELINE}")
        results = {result["name"]: result for result in comparison["candidates"]}
        for name, result in results.items():
            if result["failure"]:
                message = f"{words} under {name}: {result['failure']}\n{result['last_words']}"
                raise BenchError(message.rstrip())
            if result["changes_output"]:
                raise BenchError(f"{words} under {name}: the output differs from {BASELINE}'s")
        return results

    def measure(self, command: list[str]) -> Row:
        """The time and the median RSS of each allocator."""
        return {
            name: Cost(result["seconds"]["value"], result["peak_rss"]["value"] / 1024)
            for name, result in self.compare(command).items()
        }

    def outputs(self, command: list[str]) -> dict[str, list[bytes]]:
        """Of each run of a command that measures itself."""
        results = self.compare(command, "--ignore-output", f"--keep-output={self.scratch}/outputs")
        return {
            name: [Path(run["output"]).read_bytes() for run in result["runs"]]
            for name, result in results.items()
        }

    def summarise(self, times: Iterable[float]) -> float:
        """The best of several first runs would be the one that was least cold."""
        return statistics.median(times) if self.cold else min(times)
