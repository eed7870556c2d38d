"""The HTML report, in Chromium."""

import random

import pytest
from report_records import (
    HOSTILE,
    asserted,
    busy_run,
    check,
    hostile_run,
    judgement,
    pytest_results,
    setup,
    with_fields,
)

from pytest_evalr_decision.inputs.rendered import RenderedInput
from pytest_evalr_decision.report import page_texts
from pytest_evalr_decision.report.files import write_report
from pytest_evalr_decision.report.summing_up import run_result


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some records, and fails the test on any console message or request."""
    page, path, events = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: request.is_navigation_request() or events.append(request.url))

    def show(records, exit_status=1, **run):
        write_report(path, run_result(records, exit_status=exit_status, **run))
        page.goto(path.as_uri())
        page.locator("#list > li").first.wait_for()
        return page

    yield show
    page.close()
    assert events == []


def texts(page):
    return page.locator("#list .text").all_text_contents()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def failing(*names):
    return [f"test_a.py::test_{name}" for name in names]


def test_opens_on_every_failed_test_and_links_it_to_its_judgements(show):
    tests = pytest_results(*failing("rude", "new", "gate", "plain"), xfailed=failing("curt"))
    page = show(busy_run(), tests=tests, partial="stopped after 1 failure")
    assert "4 tests failed, 1 passed, 1 xfailed." in page.inner_text("header")
    assert "Partial run: stopped after 1 failure" in page.inner_text("header")
    assert page.locator("#failures").bounding_box()["y"] < page.viewport_size["height"] / 2
    assert sorted(page.locator("#failures h4").all_inner_texts()) == failing("gate", "new", "plain", "rude")
    failures = page.inner_text("#failures")
    for expected in ("agreement is 85% and needs 90%", "--evalr-record", "reply rude", "reply row", "It failed."):
        assert expected in failures
    assert "reply curt" not in failures

    page.locator("#failures").get_by_role("link", name="test_rude").click()
    page.locator("#only").wait_for()
    assert texts(page) == ["reply rude"]
    assert abs(page.locator("#judgements").bounding_box()["y"]) < 1
    page.click("#only")
    assert "test_curt (xfail)" in page.locator("#list > li", has_text="reply curt").inner_text()


def test_a_thousand_failed_tests_are_all_listed(show):
    records = [record for index in range(1000) for record in asserted(f"k{index}", 0.1)]
    page = show(records, tests=pytest_results(*failing(*(f"k{index}" for index in range(1000)))))
    assert page.locator("#failures a[href^='#test=']").count() == 1000


def test_a_run_that_passed_lists_no_failures(show):
    page = show(asserted("a", 0.9), exit_status=0)
    assert "Passed" in page.inner_text("h1")
    assert page.locator("#failures").count() == 0


def test_the_plots_draw(show):
    page = show([*busy_run(), *(judgement(f"k{index}", judge="tone") for index in range(10))])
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
    assert page.locator(".plot").first.locator(".note").all_text_contents() == ["target 90%", "threshold 0.70"]


def test_a_judgement_shows_its_text_question_probabilities_label_and_test(show):
    card = show(busy_run()).locator("#list > li", has_text="reply row").inner_text()
    for expected in ("Is the reply polite?", "labelled True, judged False", "0.03", "labels.csv:12", "::test_gate"):
        assert expected in card


def test_only_an_inputs_own_fields_get_a_heading(show):
    fields = with_fields(request="\N{PILE OF POO} Help.", reply="Do this.\n\n## Steps\nOne.")
    page = show([*asserted("a", 0.1, **fields), *asserted("b", 0.2, text="## Plan\nTwo.")])
    assert page.locator("#list .heading").all_text_contents() == ["request", "reply"]
    assert texts(page) == ["\N{PILE OF POO} Help.", "Do this.\n\n## Steps\nOne.", "## Plan\nTwo."]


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


def test_a_filter_finds_whatever_happened_to_a_judgement(show):
    mixed = check("a", "wrong", 0.1)
    mixed["fields"].append(check("a", "unsure", 0.6, field="resolved")["fields"][0])
    page = show([judgement("a"), mixed, check("a", "wrong", 0.9, by="label", case="l.csv:2"), *asserted("b", 0.9)])
    assert page.locator("#status option").all_inner_texts()[1:] == [
        "wrong (1)",
        "unsure (1)",
        "disagrees (1)",
        "passed (1)",
    ]
    for status in ("wrong", "unsure", "disagrees"):
        page.get_by_label("Result").select_option(status)
        assert texts(page) == ["reply a"]


def test_search_finds_a_pasted_test_a_row_and_a_question(show):
    page = show(
        [
            setup(question="Is it courteous?"),
            setup("tone", question="Is it warm?"),
            judgement("a", test="sub/test_a.py::test_it[one - two/three]"),
            judgement("b", "missing", labelled=True, rows=[["labels.csv:12", "ticket-7"]]),
            judgement("c", judge="tone", labelled=True, rows=[["labels.csv:120", ""]]),
        ]
    )
    for query, found in [
        ("FAILED tests/sub/test_a.py::test_it[one - two/three] - AssertionError: 1 wr...", "a"),
        ("tests/sub/test_a.py::test_it", "a"),
        ("ticket-7", "b"),
        ("labels.csv:12", "b"),
        ("is it WARM", "c"),
    ]:
        page.get_by_role("searchbox").fill(query)
        assert texts(page) == [f"reply {found}"], query


def test_a_filter_and_a_judgement_have_an_address_and_filtering_starts_at_the_top(show):
    page = show([record for index in range(60) for record in asserted(f"k{index:02}", 0.1 if index % 2 else 0.9)])
    page.locator("#list > li").last.scroll_into_view_if_needed()
    page.get_by_label("Result").select_option("passed")
    page.get_by_role("searchbox").fill("k1")
    assert 0 < page.locator("#list > li").first.bounding_box()["y"] < 200
    page.wait_for_url("**/report.html#status=passed&q=k1")
    page.reload()
    assert (page.input_value("#search"), len(texts(page))) == ("k1", 5)
    page.get_by_role("link", name="Link").nth(1).click()
    page.wait_for_url("**/report.html#judgement=k12")
    page.reload()
    assert texts(page) == ["reply k12"]


def test_right_to_left_text_runs_right_to_left(show):
    page = show(asserted("a", 0.1, **with_fields(request="Hi.", reply="שלום!")), tests=pytest_results(*failing("a")))
    directions = "[...document.querySelectorAll('.text')].map(text => getComputedStyle(text).direction)"
    assert page.evaluate(directions) == ["ltr", "rtl", "ltr", "rtl"]


def test_a_long_conversation_opens_on_its_last_turns_with_the_rest_in_reach(show):
    turns = [{("user", "assistant")[index % 2]: f"Turn {index}."} for index in range(40)]
    call = {"tool_call": {"name": "look_up", "args": {"order": 7}}}
    rendered = RenderedInput({"history": [{"system": "Be kind. " * 900 + "Zebra."}, *turns[:-1], call, turns[-1]]})
    records = asserted("a", 0.1, text=rendered.text, turns=rendered.turn_offsets())
    page = show(records, tests=pytest_results(*failing("a")))
    for place in ("#failures", "#list"):
        assert "Turn 39." in page.inner_text(place)
        assert "Be kind" not in page.inner_text(place)
    assert "Calls look_up" in page.inner_text("#list")
    page.get_by_role("searchbox").fill("zebra")
    assert page.inner_text("#list mark") == "Zebra"
    page.get_by_text("36 earlier turns").click()
    page.get_by_text("Turn 0.").wait_for()


@pytest.mark.parametrize("room", [10_000_000, 37_000])
def test_long_texts_are_packed_and_all_of_each_is_within_reach(show, tmp_path, monkeypatch, room):
    for name, value in {"MOST_PLAIN": 100_000, "MOST_PACKED": room, "_BLOCK": 3000}.items():
        monkeypatch.setattr(page_texts, name, value)
    chance = random.Random(0)

    def prose(words):
        return "".join(f"{chance.random():.6f}{chance.choice(' .。 ')}" for _ in range(words))

    shared = prose(5000)
    replies = [f"{shared}\N{PILE OF POO}{prose(100)}</script>{index}" for index in range(40)]
    page = show([record for n, text in enumerate(replies) for record in asserted(f"k{n:02}", 0.9, text=text)])
    assert (tmp_path / "report.html").stat().st_size < sum(map(len, replies)) / 10
    card = page.locator("#list > li").last
    assert card.inner_text().count("</script>39") == 1
    assert (tmp_path / "report.whole-text.html").exists() == (room == 37_000)
    if room == 37_000:
        card.get_by_role("link", name="The whole text").click()
        page.wait_for_url("**/report.whole-text.html#judgement=k39")
    card.get_by_role("button", name="more characters").click()
    assert card.locator(".text").text_content() == replies[-1]


def test_a_long_list_is_read_and_searched_by_keyboard(show):
    page = show([record for index in range(120) for record in asserted(f"k{index:03}", 0.9)])
    assert len(texts(page)) == 50
    page.focus("#more")
    page.keyboard.press("Enter")
    assert len(texts(page)) == 100
    assert "reply k050" in page.inner_text(":focus")
    page.focus("#search")
    page.keyboard.type("k119")
    assert texts(page) == ["reply k119"]
    assert page.locator("#more").is_hidden()


def test_planted_markup_stays_text(show):
    def elements(text):
        tests = pytest_results(text, message=text)
        page = show(hostile_run(text), tests=tests, partial=text, unused={text: 1}, pruned={text: 1})
        return page, page.evaluate("[...document.querySelectorAll(':not(.text *)')].map(element => element.tagName)")

    _, expected = elements("plain")
    page, found = elements(HOSTILE)
    assert found == expected
    assert page.locator(".text :not(span)").count() == 0
    assert page.evaluate("window.planted") is None
    assert HOSTILE.replace("\x1b[31m\x07\u202e\ud800", "␛[31m␇\\u202e\ufffd") in [
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts(page)
    ]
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
    page = show(records(), tests=pytest_results(HOSTILE, *failing("rude", "gate"), message=HOSTILE))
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


def test_a_rubrics_levels_are_given_in_words(project, browser):
    project.module("""
        from pydantic_ai import Rubric

        class Review(BaseModel):
            effort: Rubric(["Nothing is <b>left</b>.", "One step is left.", "They must start over."])

        def test_it(decision_judge): assert_verdict(decision_judge(Review)("effort=2:0.9"), effort=0)
    """)
    result = project.record("--evalr-report=r.html")
    result.stdout.fnmatch_lines(['E * expected 0, got 2 ("They must start over."); P(0) = 0.05, needs 0.70'])
    with browser.new_page() as page:
        page.goto((project.path / "r.html").as_uri())
        assert 'got 2 ("They must start over.")' in page.inner_text("#failures")
        assert "0: Nothing is <b>left</b>. · 1: One step is left." in page.inner_text("#list > li")


def test_after_a_hand_off_the_probabilities_are_said_to_be_the_unsure_judges(show):
    page = show(
        [setup(), judgement("a", yes=0.55), judgement("a", yes=0, fallback=True), check("a", "wrong", None, None)]
    )
    lines = page.locator("#list .check").all_inner_texts()
    assert lines[1:] == ["the judge is unsure; its best guess is True", "the fallback judged False"]
