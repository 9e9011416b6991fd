"""The measurements that are not suites. Each runs a program of probes/ and yields tables."""

import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from measure import Bench, BenchError, compile_c
from suite import FOLDER, call_common
from tables import Grid, figure

PROBES = FOLDER / "probes"

CALLS = {
    "malloc": "malloc and free",
    "calloc": "calloc and free",
    "realloc-up": "realloc from half",
    "realloc-down": "realloc to half",
    "posix_memalign": "posix_memalign(64) and free",
    "aligned_alloc": "aligned_alloc(4096) and free",
    "malloc_usable_size": "malloc_usable_size",
}
# Allocators change their ways at powers of two, so every other size lies between them.
SIZES = "1 16 48 128 400 1K 1.5K 4K 12K 32K 96K 256K 768K 2M 6M 16M 48M 128M 384M 1G"

HEAPS = ["64M", "640M"]
PHASES = ["grow", "churn", "free", "idle", "no call"]
LATENCY_COLUMNS = ["p50", "p99.99", "worst", "with preemption", "RSS after, MiB"]

SHARING_PATTERNS = ["churn", "burst", "ring", "handoff", "medium", "medium-handoff", "large"]
THREAD_COUNTS = ["2", "16", "256"]
STATIC_POOL = "first_supply"  # of src/space/meta.c
SHARING_COLUMNS = ["atomics: own", "others'", "global", "locks: own", "others'", "global"]


def in_bytes(size: str) -> int:
    unit = {"K": 2**10, "M": 2**20, "G": 2**30}.get(size[-1])
    return int(float(size[:-1]) * unit) if unit else int(size)


def numbers(output: bytes) -> list[float]:
    return [float(word) for word in output.split()]


def probe(bench: Bench, command: list[str]) -> dict[str, list[float]]:
    """The numbers that the command prints under each allocator, each summarised over the runs."""
    return {
        name: [bench.summarise(column) for column in zip(*map(numbers, outputs), strict=True)]
        for name, outputs in bench.outputs(command).items()
    }


def calls(bench: Bench, cases: list[str]) -> Iterator[Grid]:
    program = compile_c(PROBES / "calls.c", bench.scratch)
    ours = [allocator.name for allocator in bench.subjects()]
    sizes = SIZES.split()
    for call in cases:
        times = probe(bench, [program, call, *(str(in_bytes(size)) for size in sizes)])
        peers = [row for name, row in times.items() if name not in ours]
        best = [min(column) for column in zip(*peers, strict=True)]
        grid = [[f"{CALLS[call]}, ns", *sizes]]
        grid += [[name, *map(figure, row)] for name, row in times.items()]
        for name in ours:
            ratios = (time / least for time, least in zip(times[name], best, strict=True))
            grid.append([f"{name} / best peer", *map(figure, ratios)])
        yield grid


def latency(bench: Bench, cases: list[str]) -> Iterator[Grid]:
    program = compile_c(PROBES / "latency.c", bench.scratch)
    width = len(LATENCY_COLUMNS)
    for heap in cases:
        figures = probe(bench, [program, str(in_bytes(heap) >> 20)])
        grid = [[f"{heap} heap, ns", *LATENCY_COLUMNS]]
        for index, phase in enumerate(PHASES):
            for name, row in figures.items():
                *times, rss = row[index * width : (index + 1) * width]
                grid.append([f"{phase}, {name}", *map(figure, times), f"{rss / 1024:.0f}"])
        yield grid


def offset_and_size(symbol: str, library: str) -> list[str]:
    """In hexadecimal. Link-time optimisation may add a suffix to the name."""
    listing = subprocess.check_output(["nm", "--print-size", library], text=True)
    if found := re.search(rf"^(\w+) (\w+) . {symbol}\b", listing, re.MULTILINE):
        return list(found.groups())
    raise BenchError(f"{library} has no symbol {symbol}")


def sharing(bench: Bench, cases: list[str]) -> Iterator[Grid]:
    program = compile_c(PROBES / "sharing.c", bench.scratch, "-rdynamic")
    build = bench.scratch / "counting"
    flags = f"-include {PROBES / 'count_atomics.h'}"
    call_common("build_library", BUILD_DIR=str(build), CPPFLAGS=flags)
    library = str(build / "src/.libs/libmmx.so")
    pool = offset_and_size(STATIC_POOL, library)
    counting = [replace(allocator, library=library) for allocator in bench.subjects()]
    for allocator in counting:
        once = replace(bench, allocators=[allocator], rounds=1, cold=True, pause_seconds=0)
        grid = [[f"{allocator.name}, per 1000 calls", "threads", *SHARING_COLUMNS]]
        for pattern in cases:
            for threads in THREAD_COUNTS:
                rates = probe(once, [program, pattern, threads, *pool])[allocator.name]
                grid.append([pattern, threads, *(f"{rate:.2f}" for rate in rates)])
        yield grid


@dataclass
class Mode:
    run: Callable[[Bench, list[str]], Iterator[Grid]]
    cases: list[str]


MODES = {
    "calls": Mode(calls, list(CALLS)),
    "latency": Mode(latency, HEAPS),
    "sharing": Mode(sharing, SHARING_PATTERNS),
}
