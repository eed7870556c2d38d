"""How large the HTML report gets, and how soon it can be used. It needs Playwright, and Chromium on the path."""

import random
import re
import shutil
import statistics
import time

from pytest_evalr_decision.report.files import write_report
from pytest_evalr_decision.report.summing_up import run_result
from tests.report.report_records import asserted, with_fields

from . import suites
from .harness import ROOT, WORK, Job, table


def long_inputs() -> None:
    """The sources are words of the licence in random order, so that no sentence repeats."""
    chance, words = random.Random(0), re.findall(r"\w+\.?", (ROOT / "LICENSE").read_text("utf-8"))

    def prose(length: int) -> str:
        return " ".join(chance.choices(words, k=length // 5))[:length]

    shared, figures = prose(82_000), []
    for name, source in {"a shared source": lambda: shared, "nothing shared": lambda: prose(82_000)}.items():
        texts = [with_fields(source=source(), reply=prose(2000)) for _ in range(1000)]
        records = [record for key, text in enumerate(texts) for record in asserted(str(key), 0.9, **text)]
        files = write_report(WORK / "long-inputs.html", run_result(records, exit_status=0))
        figures.append([name, " and ".join(f"{file.stat().st_size / 1e6:.1f}" for file in files)])
    table("The page of 1,000 inputs of 84 KB", ["Inputs", "MB"], figures)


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
    long_inputs()
