"""Variations on the stored report. Run alone, it prints the large one, for timing mmx."""

import json
import random
from pathlib import Path
from typing import Any

PARTS = ["requested", "rounding", "metadata", "holes", "cached"]
HOSTILE = "</script><img src=x onerror=document.title=1><!--&amp;\"'${1}@DATA@"


def stored() -> Any:
    return json.loads(Path(__file__).with_name("format_1.json").read_text())


def account(family: str, name: str, held: int, **more: int) -> Any:
    peak = {"held": held, "used": held // 2, "objects": 7}
    last = {"held": 0, "used": 0, "objects": 0}
    figures = {"peak": peak, "exit": last, "held_at_heap_peak": held}
    return {"family": family, "name": name, **figures, **more}


def with_accounts() -> Any:
    collector = account("gc", "", 1 << 20, collections=3, pause_ns=4500000, longest_pause_ns=2000)
    return {**stored(), "accounts": [collector, account("pool", "nodes", 2 << 20)]}


def hostile() -> list[Any]:
    report = stored()
    report.update(program=HOSTILE, host=HOSTILE, command=[HOSTILE], advice=[{"text": HOSTILE}])
    report["accounts"] = [account(HOSTILE, HOSTILE, 1)]
    for frame in report["profile"]["frames"]:
        frame.update(name="", function=HOSTILE, file=HOSTILE)
    return [report, {**report, "pid": report["pid"] + 1, "host": "__proto__"}]


def bare() -> Any:
    """As the default level writes it, of a program that never allocated."""
    report = stored()
    empty = dict.fromkeys([*PARTS, "total", "time_ms"], 0)
    snapshot = {**empty, "blocks": 0, "basis": "held", "exact": False, "sizes": []}
    del report["profile"], report["threads"]
    return {**report, "peak": snapshot, "exit": snapshot, "timeline": [empty], "advice": []}


def many() -> list[Any]:
    reports = []
    for number in range(300):
        report = stored()
        report.update(pid=number + 1, command=["cc1", f"unit{number}.c"])
        for part in ("requested", "total"):
            report["peak"][part] += number * 7 % 300 << 18
        reports.append(report)
    return reports


def large() -> Any:
    """10 GiB from 50,000 stacks of 30 frames, with a full timeline and maps that have no runs."""
    chance = random.Random(1)
    report = stored()
    parts = dict(zip(PARTS, (7 << 30, 1 << 29, 1 << 29, 3 << 29, 1 << 29), strict=True))

    def point(share: int) -> dict[str, int]:
        scaled = {part: whole * share // 1024 for part, whole in parts.items()}
        return {**scaled, "total": sum(scaled.values()), "time_ms": share * 60}

    def cell() -> list[int]:
        holes = chance.randrange(7)
        return [1, 15 - holes, 1, 0, holes, 0]

    def stack() -> list[int]:
        inner = [chance.randrange(100, 5000) for _ in range(12)]
        return inner + [2 * depth + chance.randrange(2) for depth in range(18)]

    site = {**report["peak"]["sites"][1], "requested": 150_000, "rounding": 10_000}
    sites = [{**site, "stack": number, "holes": 30_000} for number in range(50_000)]
    frame = {"address": "0x1", "file": "/src/server.cc"}
    frames = [{**frame, "name": f"server::Stage{n}::handle", "line": n} for n in range(5000)]
    report["profile"].update(frames=frames, stacks=[stack() for _ in sites], allocated=sites)
    report["timeline"] = [point(share) for share in range(1025)]
    for snapshot in (report["peak"], report["exit"]):
        snapshot.update(point(1024), sites=sites, rss=11 << 30)
        region = {"start": "0x7f0000000000", "runs": [cell() for _ in range(10240)]}
        snapshot["heap_map"].update(cell_bytes=1 << 20, regions=[region])
    return report


if __name__ == "__main__":
    print(json.dumps(large(), separators=(",", ":")))
