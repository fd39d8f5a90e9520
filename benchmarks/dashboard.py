"""The dashboard in Chromium, with 5,000 simulated bearings on 1,250 machines. One in 25 is wearing out."""

import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median

import httpx
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.harness import report
from tests.serving import START_S, eventually, levels, post_table, serving, trend

BEARINGS, HOURS, REPEATS = 5000, 150, 5


def fill(client: httpx.Client) -> None:
    for first in range(0, BEARINGS, 500):
        rows = [
            f"P-{number // 4},B{number % 4},{START_S + 3600 * hour},{level:.4f}\n"
            for number in range(first, first + 500)
            for growing in [0 if number % 25 else 30]
            for hour, level in enumerate(levels(HOURS - growing, growing, seed=number))
        ]
        table = "machine,bearing,time,rms (g)\n" + "".join(rows)
        client.post("/api/recordings?file=plant.csv", content=table).raise_for_status()
    post_table(client, "a year", trend(levels(8700, 60))).raise_for_status()
    eventually(lambda: not client.get("/health").json()["due"], 1800)


def cpu_s() -> dict[int, float]:
    """Of the service's and the browser's processes."""
    used = {}
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            used[child.pid] = sum(child.cpu_times()[:2])
    return used


def timed(
    what: str,
    browser: Browser,
    step: Callable[[Page], object],
    before: Callable[[Page], object] = lambda page: None,
    most: float | None = None,
) -> None:
    """Reports the median, each time with an empty cache."""
    taken_s, worked_s = [], []
    for _ in range(REPEATS):
        with browser.new_context() as context:
            before(page := context.new_page())
            time.sleep(0.5)  # for the new tab to settle
            used, began = cpu_s(), time.perf_counter()
            step(page)
            taken_s.append(time.perf_counter() - began)
            worked_s.append(sum(now - used.get(pid, 0) for pid, now in cpu_s().items()))
    report(what, median(taken_s), most=most, unit="s", note=f"{median(worked_s):.2f} s of CPU")


def measure(client: httpx.Client, browser: Browser) -> None:
    def open_fleet(page: Page) -> None:
        """Until its rows are painted, and a button has answered."""
        page.goto(str(client.base_url))
        page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
        assert page.evaluate("document.querySelector('.bearing button').click(), !!document.querySelector(':modal')")

    def after_a_change(page: Page) -> None:
        client.put("/api/assets/a year", json={"machine": str(time.time())})  # so the ranking is not at hand

    def find(page: Page) -> None:
        page.get_by_label("Find").fill("P-1234 B2")
        page.wait_for_function("() => document.querySelectorAll('.bearing').length === 1")

    def open_bearing(page: Page) -> None:
        page.goto(f"{client.base_url}/assets/a year")
        page.wait_for_function("() => document.querySelector('.js-plotly-plot')")

    timed("The fleet page of 5,000 bearings, until usable", browser, open_fleet, after_a_change, most=1)
    timed("  finding one of them", browser, find, lambda page: page.goto(str(client.base_url)))
    report("  its HTML", len(client.get("/").content) / 1000, unit="kB")
    timed("A bearing with a year of hourly values, until its first chart", browser, open_bearing)


def run() -> None:
    if not (program := shutil.which("chromium")):
        print("  Chromium is not on PATH")
        return
    with (
        tempfile.TemporaryDirectory() as store,
        serving("--store", store) as (_, client),
        sync_playwright() as playwright,
    ):
        fill(client)
        measure(client, playwright.chromium.launch(executable_path=program))
