"""page_checks.py MMX FOLDER: uses pages as a reader would, and leaves screenshots in the folder."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import reports
from browser import Browser

MMX, FOLDER = sys.argv[1], Path(sys.argv[2]).resolve()
SITES = "#sites-table td.name"


@contextmanager
def page_of(
    browser: Browser, name: str, saved: list[Any], width: int = 1240, scheme: str = "light"
) -> Iterator[None]:
    """No page may raise an error, ask for anything, be too wide, or show a failed calculation."""
    page = FOLDER / f"{name}.html"
    lines = "\n".join(map(json.dumps, saved))
    subprocess.run([MMX, "view", "-", "-o", page], input=lines, text=True, check=True)
    start = time.monotonic()
    browser.open(page, width, scheme)
    print(f"{name}: loaded in {time.monotonic() - start:.2f} s")
    browser.screenshot(page.with_suffix(".png"))
    yield
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert not browser.evaluate("/NaN|undefined|Infinity/.test(document.body.innerText)")
    for complaint in ("Runtime.exceptionThrown", "Log.entryAdded"):
        assert not browser.seen(complaint), browser.seen(complaint)
    asked = {event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")}
    assert asked <= {page.as_uri(), "data:,"}, asked


def painted_shares(browser: Browser, moment: int) -> dict[str, float]:
    """Of each part, among the pixels of a map that have any colour."""
    counts = browser.evaluate(f"""{{
        const canvas = document.querySelectorAll("canvas")[{moment}], counts = {{}};
        const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        for (let at = 0; at < pixels.length; at += 4) {{
            const colour = `rgb(${{pixels.slice(at, at + 3).join(", ")}})`;
            if (pixels[at + 3]) counts[colour] = (counts[colour] ?? 0) + 1;
        }}
        [...document.querySelectorAll("#parts .swatch")]
            .map(swatch => counts[getComputedStyle(swatch).backgroundColor] ?? 0);
    }}""")
    return {part: count / sum(counts) for part, count in zip(reports.PARTS, counts, strict=True)}


def check_charts(browser: Browser, report: Any) -> None:
    assert browser.texts("#headline")[0].startswith("At peak, 2.3 MiB of data occupied 4.5 MiB")
    for index, snapshot in enumerate((report["peak"], report["exit"])):
        shares = painted_shares(browser, index)
        mapped = snapshot["total"] - snapshot["metadata"]
        for part in ("requested", "holes", "cached"):
            assert abs(shares[part] - snapshot[part] / mapped) < 0.03, (part, shares)
    browser.point_at("canvas")
    assert browser.texts("#tip div")[0].startswith("4 KiB at 0x7f")

    heights = browser.evaluate(
        "[...document.querySelectorAll('polygon')].map(layer => layer.getBBox().height)"
    )
    most = max(point["requested"] for point in report["timeline"])
    assert len(heights) == 5
    assert abs(heights[-1] / heights[0] - most / report["peak"]["total"]) < 0.01, heights
    browser.point_at("#timeline-chart")
    assert "of heap at" in browser.texts("#tip div")[0]


def check_sizes(browser: Browser) -> None:
    def first() -> str:
        return browser.texts("#sizes-table td")[0]

    assert first() == "260 B in 272 B slots"
    browser.click("#sizes-table th button", "requested")
    assert first() == "36865 to 40960 B"
    browser.click("#sizes-table th button", "requested")
    assert first() == "32 B in 32 B slots"
    browser.choose("#sizes-controls select", "exit")
    assert "36865 to 40960 B" not in browser.texts("#sizes-table td")


def check_accounts(browser: Browser) -> None:
    cells = browser.texts("#accounts td")
    assert cells[:4] == ["pool", "2.0 MiB", "1.0 MiB", "7"], cells
    assert cells[-4:] == ["3", "4.500 ms", "0.002 ms", ""], cells
    browser.choose("#accounts-controls select", "exit")
    assert browser.texts("#accounts td")[1] == "0 B"


def check_sites(browser: Browser) -> None:
    assert browser.texts(SITES)[0] == "row_add shop.cc:11 < main shop.cc:18"
    browser.point_at("#flame button", "page_new")
    assert browser.texts("#tip")[0] == "page_new shop.cc:121.9 MiB, 43.7% of all"
    browser.click("#flame button", "page_new")
    assert browser.texts("#flame button") == ["all", "main", "page_new", "xmalloc"]
    assert browser.texts(SITES) == ["page_new shop.cc:12 < main shop.cc:21"]
    browser.click("#flame button", "all")
    browser.click("#sites-controls input")
    browser.call("Input.insertText", text="cart")
    assert browser.texts(SITES) == ["shop::Cart::add shop.cc:7 < main shop.cc:20"]
    browser.choose("#sites-controls [aria-label=Width]", "holes")
    assert "page_new" not in browser.texts("#flame button")
    browser.choose("#sites-controls [aria-label=Moment]", "allocated")
    assert "No sample" in browser.texts("#sites-note")[0]


def check_hostile_names(browser: Browser) -> None:
    browser.point_at("#flame button", reports.HOSTILE)
    for selector in ("title", "#origin", "#advice", "#tip", "#text", "#processes td", SITES):
        assert reports.HOSTILE in "".join(browser.texts(selector)), selector
    assert browser.texts("#accounts td.name") == [reports.HOSTILE]
    assert browser.texts("img") == []


def check_many(browser: Browser) -> None:
    commands = "#processes td.name"
    assert browser.texts(commands)[0] == browser.texts("#command")[0] == "cc1 unit257.c"
    browser.click("#processes-table > button", "Show more")
    assert len(browser.texts(commands)) == 300
    browser.click("#processes th button", "peak")
    assert browser.texts(commands)[0] == "cc1 unit0.c"


def check_large(browser: Browser) -> None:
    start = time.monotonic()
    browser.click("#flame button", "server::Stage33")
    print(f"large: zoomed in {time.monotonic() - start:.2f} s")
    assert len(browser.texts("#flame .above")) == 2
    assert len(browser.texts("*")) < 10_000


def main() -> None:
    with (
        tempfile.TemporaryDirectory(dir=FOLDER, ignore_cleanup_errors=True) as scratch,
        closing(Browser(Path(scratch) / "profile")) as browser,
    ):
        report = reports.stored()
        with page_of(browser, "stored", [report]):
            check_charts(browser, report)
            check_sizes(browser)
            check_sites(browser)
        with page_of(browser, "narrow-dark", [report], 420, "dark"):
            check_charts(browser, report)
        with page_of(browser, "accounts", [reports.with_accounts()]):
            check_accounts(browser)
        with page_of(browser, "bare", [reports.bare()]):
            assert browser.texts("canvas, #flame button") == []
            assert "MMX_PROFILE" in browser.texts("#sites-note")[0]
        with page_of(browser, "hostile", reports.hostile()):
            check_hostile_names(browser)
        with page_of(browser, "many", reports.many()):
            check_many(browser)
        with page_of(browser, "large", [reports.large()]):
            check_large(browser)


if __name__ == "__main__":
    main()
