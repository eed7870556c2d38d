import pytest
from report_records import HOSTILE, asserted, busy_run, condition, gate, hostile_run, judgement, moved

from pytest_evalr_decision.report.summing_up import run_result
from pytest_evalr_decision.report.terminal import summary_lines


def summary(records, verbosity=0, width=200, **run):
    result = run_result(records, exit_status=1, **run)
    return [line for line, _ in summary_lines(result, verbosity=verbosity, width=width)]


def test_the_whole_summary():
    assert summary(busy_run(), unused={"cassettes/a.yaml": 3}, partial="interrupted") == [
        "quality (stand-in-1, fallback language-1): 6 replayed, 1 recorded, 1 missing; 2 passed, 2 wrong, 1 unsure; "
        "cost $0.0012",
        "  calibrated on 140 rows: wrote thresholds/labels.quality.json",
        "    before -> after, on 60 held-out rows:",
        "    polite: lets through 3 of 26 outputs labelled no",
        "    polite: yes at 0.80 or more, no at 0.20 or less; agreement 85% -> 93%, coverage 90% -> 72%",
        "  agreement gate FAILED on 60 held-out rows: test_a.py::test_gate",
        "    polite: lets through 3 of 26 outputs labelled no and rejects 2 of 34 outputs labelled yes; "
        "95% interval of agreement 76.4% to 96.4%",
        "    polite: agreement 85% (FAILS, needs 90%), coverage 80% (needs 50%)",
        "    handed off 10%",
        "    fallback on 6 rows: polite 50%",
        "    baseline: 1 broken and 1 fixed of 59 shared rows, worse (p = 0.004); 1 removed",
        "    broken: labels.csv:12",
        "  new model version: stand-in-0 -> stand-in-1",
        "  1 flipped and 0 shifted of 1 answer asked again",
        '    flipped polite False -> True: "reply good"',
        "tone (stand-in-1): 1 replayed; cost $0",
        "1 judgement missing: No recording. Run: pytest --evalr-record",
        "Note: The labels changed since the fit.",
        "3 unused recordings in 1 cassette. To delete: pytest --evalr-prune",
        "Passed narrowly: polite, P(True) = 0.72, needs 0.70, in test_a.py::test_near",
        "Partial run: interrupted",
    ]


def test_a_green_run_gives_a_line_to_the_judges_that_only_replayed_and_verbose_gives_the_rest():
    records = [*asserted("a", 0.9), judgement("b", judge="tone"), judgement("c", "recorded", judge="new")]
    result = run_result([*records, gate(condition("agreement", 0.95, 0.9))], exit_status=0)
    brief, full = ([line for line, _ in summary_lines(result, verbosity=each, width=200)] for each in (0, 1))
    assert brief == [
        "2 judges: 2 replayed; 1 passed, 0 wrong, 0 unsure; cost $0",
        "  test_gate passed on 60 held-out rows",
        "new (stand-in-1): 1 recorded; cost unknown",
    ]
    pytest.LineMatcher(full).fnmatch_lines(["new (*", "quality (*", "*agreement 95% (needs 90%)", "tone (*"])


def test_a_run_without_a_judge_has_no_summary():
    assert summary([], partial="interrupted") == []


def test_quiet_keeps_one_line_for_a_judge_that_is_well():
    records = [*asserted("a", 0.71), gate(condition("agreement", 0.95, 0.9)), moved("a", 0.1)]
    lines = summary(records, -1, unused={"a.yaml": 1})
    assert lines == ["quality (stand-in-1): 1 replayed; 1 passed, 0 wrong, 0 unsure; cost $0"]


def test_quiet_keeps_what_failed_or_changed_a_file():
    lines = pytest.LineMatcher(summary(busy_run(), -1, pruned={"cassettes/a.yaml": 2}))
    lines.fnmatch_lines(
        [
            "*: wrote thresholds/*",
            "*coverage 90% -> 72%",
            "*agreement 85% (FAILS*",
            "*broken: labels.csv:12",
            "*--evalr-record",
            "Note: *",
            "*cassettes/a.yaml: 2",
        ]
    )
    lines.no_fnmatch_line("*(needs 50%)*")
    lines.no_fnmatch_line("*narrowly*")


def test_verbose_lists_more():
    records = [record for index in range(8) for record in asserted(f"k{index}", 0.74 - index / 200)]
    assert summary(records)[1:] == [
        "Passed narrowly: polite, P(True) = 0.705, needs 0.70, in test_a.py::test_k7",
        "  and 7 more (-v lists more)",
    ]
    assert len(summary(records, 1)[1:]) == 8


def test_misses_are_summed_up_once_for_each_cause():
    records = [
        judgement(str(index), "missing", judge=f"judge{index % 2}", cause="No recording.") for index in range(40)
    ]
    lines = summary([*records, judgement("x", "failed", cause="Bad key.")])
    assert lines[3:] == ["1 judgement failed: Bad key.", "40 judgements missing: No recording."]


def test_only_the_gate_that_has_no_test_shows_its_message():
    failing = condition("agreement", 0.5, 0.9)
    lines = summary(
        [gate(failing, message="Hidden."), gate(failing, gate="minimum agreement", message="One.\nTwo.")], -1
    )
    assert lines[-2:] == ["    One.", "    Two."]
    assert "Hidden." not in "".join(lines)


def test_a_narrow_miss_is_not_rounded_up_to_its_target():
    assert "agreement 89.96% (FAILS, needs 90%)" in summary([gate(condition("agreement", 0.8996, 0.9))])[-1]


def test_says_when_nothing_moved():
    assert summary([moved("a"), moved("b")])[-1] == "  nothing moved in 2 answers asked again"


def test_an_unknown_price_is_not_shown_as_free():
    assert summary([judgement("a", "recorded")]) == ["quality (stand-in-1): 1 recorded; cost unknown"]


@pytest.mark.parametrize("width", [40, 55, 80])
def test_a_narrow_terminal_wraps_and_keeps_commands_whole(width):
    lines = summary(busy_run(), width=width, unused={"a.yaml": 1})
    assert max(map(len, lines)) <= width
    assert " ".join(lines).split() == " ".join(summary(busy_run(), unused={"a.yaml": 1})).split()
    for command in ("pytest --evalr-record", "pytest --evalr-prune"):
        assert any(command in line for line in lines)


def test_failures_are_red_and_a_good_judge_is_green():
    lines = summary_lines(run_result(busy_run(), exit_status=1), verbosity=0, width=200)
    red = [line.split()[0] for line, markup in lines if markup == {"red": True}]
    assert red == ["quality", "agreement", "polite:", "baseline:", "1"]
    assert [line.split()[0] for line, markup in lines if markup == {"green": True}] == ["tone"]


def test_the_terminal_obeys_nothing_in_users_text():
    lines = summary(hostile_run(), 2, 80, partial=HOSTILE, unused={HOSTILE: 1}, pruned={HOSTILE: 1})
    assert all(line.isprintable() for line in lines)
    assert r"\x1b[31m" in "".join(lines)
