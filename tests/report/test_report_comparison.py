"""Comparisons of runs that are made of records."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from report_records import HOSTILE, asserted, baseline, check, condition, field_result, gate, judgement, with_fields

from pytest_evalr_decision.common.errors import BrokenFile, InvalidUse
from pytest_evalr_decision.report import html_report, json_report, markdown_report
from pytest_evalr_decision.report.comparison.headline import headline
from pytest_evalr_decision.report.comparison.runs import compare_runs
from pytest_evalr_decision.report.summing_up import run_result
from pytest_evalr_decision.report.terminal import summary_lines


def pass_rate(cases, test="test_a.py::test_gate", field="polite", tag="all", judge="quality", ask="Ask {}", **changes):
    """The records of a gate, from each case's samples: a reply and its probability, or `None` for an empty output."""
    records, listed = [], []
    for name, samples in cases.items():
        results = []
        for reply, yes in (sample or (None, False) for sample in samples):
            key, passed = reply and f"{name} {field} {reply}", yes >= 0.7
            chances = {field: yes} if reply else {}
            results.append({"key": key, "passed": passed, "scores": {field: yes}, "probabilities": chances})
            if reply:
                own = {"judge": judge, "field": field, "test": test}
                records.append(
                    judgement(key, yes=yes, **own, **with_fields(request=ask.format(name.lower()), reply=reply))
                )
                records.append(check(key, "passed" if passed else "wrong", yes, by="case", case=name, **own))
        listed.append({"case": name, "tags": [tag], "outputs": None, "samples": results})
    return [*records, gate(gate="pass rate", judge=judge, test=test, rows=len(cases), cases=listed, **changes)]


def compared(before, after, name="base.json"):
    base, run = (run_result(records, exit_status=0) for records in (before, after))
    return run._replace(comparison=compare_runs(base, run, name))


def gates(before, after):
    return compared(before, after).comparison["gates"]


def cases(count, broken=0):
    return {f"c{n}": [("Go away.", 0.1) if n < broken else ("Welcome.", 0.9)] for n in range(count)}


def test_a_loss_within_chance_is_no_change_but_is_shown():
    (found,) = gates(pass_rate(cases(40)), pass_rate(cases(40, broken=2)))
    assert (found["change"], found["p_value"]) == ("no change", 0.25)
    assert [move["case"] for move in found["moves"]] == ["c0", "c1"]


def test_a_loss_shows_the_best_old_sample_beside_the_worst_new_one():
    before = {"a": [("Poor.", 0.5), ("Best.", 0.99), ("Good.", 0.8)], "b": [("Fine.", 0.9)]}
    after = {"a": [("Good.", 0.8), ("Worst.", 0.01), ("Bad.", 0.1)], "b": [None]}
    result = compared(pass_rate(before), pass_rate(after))
    pytest.LineMatcher([line for line, _ in summary_lines(result, verbosity=0, width=200)]).fnmatch_lines(
        ["*broken b: the output is empty", "*broken a: 2 of 3 -> 1 of 3 passed; *", "*-Best*", "*+Worst*"]
    )


def test_two_gates_of_one_test_keep_their_order():
    def run(*broken):
        return [r for n, count in enumerate(broken) for r in pass_rate(cases(10, count), number=n, message=str(count))]

    assert [each["change"] for each in gates(run(0, 9), run(9, 0))] == ["worse", "better"]


def test_a_gate_put_before_another_with_the_same_ids_does_not_take_its_place():
    after = pass_rate({f"c{n}": [("Hi.", 0.9)] for n in range(10)}, ask="Other {}", number=1)
    after += pass_rate(cases(10, 9), number=2)
    assert [each["change"] for each in gates(pass_rate(cases(10), number=1), after)] == ["worse", None]


@pytest.mark.parametrize("test", ["test_a.py::test_gate", "test_a.py::test_renamed"])
def test_a_renamed_case_is_found_by_its_request(test):
    (found,) = gates(pass_rate(cases(10)), pass_rate({k.upper(): v for k, v in cases(10, 9).items()}, test))
    assert (found["change"], found["broken"], found["removed"]) == ("worse", 9, [])


def test_a_request_that_several_cases_have_does_not_pair_them():
    after = {name.replace("c0", "new"): samples for name, samples in cases(10, 1).items()}
    (found,) = gates(pass_rate(cases(10), ask="Be kind."), pass_rate(after, ask="Be kind."))
    assert (found["removed"], found["added"]) == (["c0"], ["new"])


@pytest.mark.parametrize(("ids", "said"), [("{topic}{name}", "worse than before"), ("{name}", "no change")])
def test_small_losses_in_several_gates_add_up_unless_they_are_the_same_cases(ids, said):
    def run(broken):
        topics = {t: {ids.format(topic=t, name=k): v for k, v in cases(20, broken).items()} for t in "abc"}
        return [record for topic, each in topics.items() for record in pass_rate(each, f"test_{topic}")]

    text = markdown_report.render(compared(run(0), run(4)))
    assert text.startswith(f"## evalr: {said},")
    assert ("worse together" in text) == (said != "no change")


@pytest.mark.parametrize("eased", [{"expected": "False"}, {"probability": 0.55, "bar": 0.5}])
@pytest.mark.parametrize(("reply", "said"), [("Go away.", " in what could be compared"), ("Welcome.", "")])
def test_a_new_output_that_passes_a_changed_test_is_not_called_unchanged(eased, reply, said):
    after = pass_rate({"a": [(reply, 0.9)]})
    next(record for record in after if record["kind"] == "check")["fields"][0] |= eased
    after[-1]["cases"][0]["samples"][0]["probabilities"]["polite"] = eased.get("probability", 0.9)
    assert headline(compared(pass_rate({"a": [("Welcome.", 0.9)]}), after)) == f"No change{said}, and passed"


def test_assertions_with_no_order_and_no_fields_are_paired_by_how_their_text_starts():
    def run(*replies):
        made = (asserted(reply, yes, text=f"Ask {ask}\n\n{reply}") for ask, reply, yes in replies)
        return [record | {"test": "test_loop"} for records in made for record in records]

    (found,) = gates(run((1, "A", 0.8), (2, "B", 0.9)), run((1, "C", 0.8), (2, "D", 0.1)))
    assert [move["parts"] for move in found["moves"]] == [[{"name": "", "before": "Ask 2\n\nB", "after": "Ask 2\n\nD"}]]


def test_a_gate_on_sealed_rows_has_its_figures_and_no_verdict():
    def run(right):
        rows = [[True, n < right, 0.9, 0.9] for n in range(10)]
        return [gate(fields=[field_result(rows)], cases=[])]

    result = compared(run(10), run(5))
    pytest.LineMatcher([line for line, _ in summary_lines(result, verbosity=0, width=200)]).fnmatch_lines(
        ["Passed. Compared with*", "  not paired: agreement *", "    polite: agreement: 100% -> 50%"]
    )


def test_no_gain_makes_up_for_a_loss_in_another_gate():
    before = pass_rate(cases(30, 30), "test_a") + pass_rate(cases(10), "test_b")
    after = pass_rate(cases(30), "test_a") + pass_rate(cases(10, 5), "test_b")
    assert headline(compared(before, after)) == "Worse than before, but passed"


def test_cases_that_have_gone_are_not_called_unchanged():
    result = compared(pass_rate(cases(100)), pass_rate(cases(3)))
    assert markdown_report.render(result).startswith(
        "## evalr: no change in what could be compared, and passed\n\n"
        "Of 3 cases in both runs, 0 broke and 0 got better. This run lacks 97 cases."
    )


def test_the_same_test_on_other_cases_shares_nothing():
    with pytest.raises(InvalidUse, match="shares nothing"):
        compared(pass_rate({"a": [("Hi.", 0.9)]}), pass_rate({"b": [("Hi.", 0.9)]}))


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ("worse", 1, "worse than before, and failed"),
        ("better", 0, "better than before, and passed"),
        ("no change", 1, "no change, but failed"),
        ("worse", 2, "worse than before (interrupted)"),
    ],
)
def test_a_baseline_alone_leads_the_summary(change, status, said):
    stored = baseline(regressed=change == "worse") | {"change": change, "removed": []}
    result = run_result([gate(condition("agreement", 1, 0.9), baseline=stored)], exit_status=status)
    assert markdown_report.render(result).startswith(f"## evalr: {said}\n")


def test_losses_that_added_up_against_the_baseline_are_worse():
    after = pass_rate(cases(40, 1), baseline=baseline(regressed=True))
    assert headline(compared(pass_rate(cases(40)), after)).startswith("Worse")


def test_samples_with_different_fields_are_damage():
    document = json.loads(json_report.render(run_result(pass_rate({"a": [("Hi.", 0.9), None]}), exit_status=0)))
    document["judges"][0]["gates"][0]["cases"][0]["samples"][1]["scores"] = {"other": True}
    with pytest.raises(BrokenFile, match="the samples of case a have different fields"):
        json_report.parse(json.dumps(document).encode(), "base.json")


def hostile(text):
    def run(reply, yes, judge, **others):
        named = {"test": text, "field": text, "tag": text, "judge": judge}
        return pass_rate({text: [(reply, yes)], **others}, **named) + asserted(reply, yes, text=reply, test=text)

    return compared(run(text, 0.9, "old", **{f"gone{text}": [None]}), run(f"{text} and {text}", 0.1, text), text)


@pytest.mark.parametrize("text", [HOSTILE, "@octocat", "[a](b)", "`", "~~a~~ **b**", "x\\", "x\\\\|y", "x\r# y"])
def test_users_text_stays_text(text):
    def prose(result):
        blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown_report.render(result))
        tokens = [token for block in blocks for token in block.children or [block]]
        return [(t.type, t.content) for t in tokens if t.type != "code_inline" and t.content.strip()], len(blocks)

    assert prose(hostile(text)) == prose(hostile("plain"))
    assert all(line.isprintable() for line, _ in summary_lines(hostile(text), verbosity=1, width=80))


def test_the_page_marks_changes_runs_nothing_and_fits_a_phone(browser):
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.set_content(*html_report.pages(hostile(HOSTILE), Path("report.html")).values())
    assert "<img src=x onerror" in page.locator("#comparison ins").first.text_content()
    assert page.locator("#comparison :is(img, script, svg, a)").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_huge_comparison_fits_in_a_comment():
    def run(word, yes):
        outputs = {f"{n}" + "💩" * 200: [(f"💩{word} a b c " * 100, yes)] for n in range(5)}
        return [record for n in range(40) for record in pass_rate(outputs, f"test_{n}" + "💩" * 200)]

    text = markdown_report.render(compared(run("old", 0.9), run("new", 0.1)))
    assert len(text.encode()) < 65_536
    assert "| **broken** " in text
