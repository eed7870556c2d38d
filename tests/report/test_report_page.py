"""The HTML report, in Chromium."""

import pytest
from report_records import HOSTILE, asserted, busy_run, hostile_run, with_fields

from pytest_evalr_decision.report.files import write_report
from pytest_evalr_decision.report.summing_up import run_result


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some records, and fails the test on any console message or request."""
    page, path, events = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))

    def show(records, exit_status=1, **run):
        write_report(path, run_result(records, exit_status=exit_status, **run))
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert events == []


def texts(page):
    return page.locator("#list .text").all_text_contents()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def test_opens_on_the_result_and_what_failed(show):
    page = show(busy_run(), partial="stopped after 1 failure")
    assert "Worse than before, and failed" in page.inner_text("h1")
    assert "Partial run: stopped after 1 failure" in page.inner_text("header")
    assert page.locator("#failures").bounding_box()["y"] < page.viewport_size["height"] / 2
    failures = page.inner_text("#failures")
    for expected in (
        "agreement is 85% and needs 90%",
        "pytest --evalr-record",
        "reply rude",
        "reply row",
        "a regression",
    ):
        assert expected in failures
    assert "reply good" not in failures


def test_a_run_that_passed_lists_no_failures(show):
    page = show(asserted("a", 0.9), exit_status=0)
    assert "Passed" in page.inner_text("h1")
    assert page.locator("#failures").count() == 0


def test_the_plots_draw(show):
    page = show(busy_run())
    unfold(page)
    for name, mark in [
        ("Agreement against coverage for polite", ".curve"),
        ("Agreement against coverage for polite", ".chosen"),
        ("Reliability diagram for polite", ".dot"),
        ("Probability of yes by label for polite", ".second"),
        ("Confidence by label for stars", ".cross"),
        ("Confusion table for intent", ".second"),
        ("Answer against label for risk", ".dot"),
        ("Spread of confidence for polite", ".first"),
    ]:
        plot = page.get_by_role("img", name=name)
        frame, box = plot.bounding_box(), plot.locator(mark).first.bounding_box()
        assert min(box["width"], box["height"]) > 1, name
        assert frame["x"] < box["x"] < frame["x"] + frame["width"], name
        assert frame["y"] < box["y"] < frame["y"] + frame["height"], name
    assert page.locator(".plot").first.locator(".note").all_text_contents() == ["target 90%", "bar 0.70"]


def test_a_judgement_shows_its_text_question_probabilities_label_and_test(show):
    card = show(busy_run()).locator("#list > li", has_text="reply row").inner_text()
    for expected in ("Is the reply polite?", "labelled True, judged False", "0.03", "labels.csv:12", "::test_gate"):
        assert expected in card


def test_only_an_inputs_own_fields_get_a_heading(show):
    fields = with_fields(request="\N{PILE OF POO} Help.", reply="Do this.\n\n## Steps\nOne.")
    page = show([*asserted("a", 0.1, **fields), *asserted("b", 0.2, text="## Plan\nTwo.")])
    assert [heading.strip() for heading in page.locator("#list .text b").all_text_contents()] == ["request", "reply"]
    assert texts(page) == ["request\n\N{PILE OF POO} Help.\n\nreply\nDo this.\n\n## Steps\nOne.", "## Plan\nTwo."]


def test_filter_and_search(show):
    page = show(busy_run())
    assert texts(page)[:3] == ["reply rude", "reply curt", "reply new"]
    page.get_by_label("Result").select_option("wrong")
    assert texts(page) == ["reply rude", "reply curt"]
    page.get_by_role("searchbox").fill("CURT reply")
    assert texts(page) == ["reply curt"]
    assert page.inner_text("#count").startswith("1 of 8 judgements")
    page.get_by_label("Result").select_option("")
    page.get_by_role("searchbox").fill("labels.csv:12")
    assert texts(page) == ["reply row"]
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Judge", exact=True).select_option(label="tone")
    assert texts(page) == ["reply other"]


def test_a_long_list_is_read_and_searched_by_keyboard(show):
    page = show([record for index in range(120) for record in asserted(f"k{index:03}", 0.9)])
    assert len(texts(page)) == 50
    for _ in range(5):  # Two links, the search box, the filter, the button.
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert len(texts(page)) == 100
    assert "reply k050" in page.inner_text(":focus")
    for _ in range(2):
        page.keyboard.press("Shift+Tab")
    page.keyboard.type("k119")
    assert texts(page) == ["reply k119"]
    assert page.locator("#more").is_hidden()


def test_planted_markup_stays_text(show):
    def elements(text):
        page = show(hostile_run(text), partial=text, unused={text: 1}, pruned={text: 1})
        return page, page.evaluate("[...document.querySelectorAll('*')].map(element => element.tagName)")

    _, expected = elements("plain")
    page, found = elements(HOSTILE)
    assert found == expected
    assert page.evaluate("window.planted") is None
    assert texts(page)[0] == HOSTILE.replace("\x1b[31m\x07\u202e\ud800", r"\x1b[31m\x07\u202e\ud800")
    assert "\u202e" not in page.inner_text("body")


def test_the_policy_would_stop_a_script_that_got_in(browser, tmp_path):
    path = tmp_path / "report.html"
    write_report(path, run_result(busy_run(), exit_status=1))
    path.write_bytes(path.read_bytes().replace(b"<main>", b"<main><script>window.planted = 1</script>"))
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert page.evaluate("window.planted") is None
        assert len(texts(page)) == 8


@pytest.mark.parametrize("records", [busy_run, hostile_run])
def test_a_phone_needs_no_sideways_scrolling_and_labels_stay_legible(show, records):
    page = show(records())
    page.set_viewport_size({"width": 375, "height": 700})
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    sizes = "[...document.querySelectorAll('svg text')].map(text => text.getBoundingClientRect())"
    assert page.evaluate(f"Math.min(...{sizes}.map(box => Math.max(box.width, box.height)))") >= 10


def test_follows_the_colour_scheme(show):
    page = show(busy_run())

    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor").split(",")[1])

    assert brightness("dark") < 50 < 200 < brightness("light")
