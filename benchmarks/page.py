"""How soon the HTML report of 10,000 judgements can be used. It needs Playwright, and Chromium on the path."""

import shutil
import statistics
import time

from . import suites
from .harness import Job, table


def page(rounds: int) -> None:
    from playwright.sync_api import sync_playwright

    report = suites.labelled(10_000) / "report.html"
    Job(report.parent, [f"--evalr-report={report.name}"]).run()
    opening, searching = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(rounds):
            tab = browser.new_page()
            started = time.perf_counter()
            tab.goto(report.as_uri())
            tab.locator("#list > li").first.wait_for()
            opening.append(time.perf_counter() - started)
            started = time.perf_counter()
            tab.fill("#search", "order 9876?")
            tab.locator("#list > li").nth(1).wait_for(state="detached")
            searching.append(time.perf_counter() - started)
            tab.close()
        browser.close()
    figures = [f"{report.stat().st_size / 1024**2:.1f}", *(f"{statistics.median(t):.2f}" for t in (opening, searching))]
    table("The page of 10,000 judgements", ["MB", "Seconds until it is usable", "Seconds for a search"], [figures])
