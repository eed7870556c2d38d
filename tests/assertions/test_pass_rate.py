import csv
import json
from itertools import permutations

import pytest
from pydantic import BaseModel
from support.project import labelled_rows
from support.scripted import Scripted

from pytest_evalr_decision import DecisionEvaluator, InvalidUse, Samples, assert_pass_rate
from pytest_evalr_decision.stats.paired import compare
from pytest_evalr_decision.stats.scores import Case


class Quality(BaseModel):
    polite: bool


judge = DecisionEvaluator(Quality, model=Scripted())
POLITE = {"polite": True}


def test_unsure_is_not_a_pass():
    outputs = {"good": "polite=0.9", "fine": "polite=0.8", "vague": "polite=0.6", "rude": "polite=0.1"}
    found = assert_pass_rate(judge, outputs, POLITE, at_least=0.5)
    assert (found.rate, list(found.outcomes.values())) == (0.5, ["passed", "passed", "unsure", "wrong"])
    with pytest.raises(
        AssertionError, match=r"Pass rate 0.50 is below the required 0.51: 2 of 4(.|\n)*rude(.|\n)*vague"
    ):
        assert_pass_rate(judge, outputs, POLITE, at_least=0.51)


def test_what_is_expected_may_differ_by_case():
    assert assert_pass_rate(judge, ["polite=1", "polite=0"], [POLITE, Quality(polite=False)], at_least=1).rate == 1
    by_id = {"polite": {"polite": False}, 7: POLITE}
    assert assert_pass_rate(judge, {7: "polite=1", "polite": "polite=0"}, by_id, at_least=1).rate == 1


def test_an_error_is_never_averaged_away():
    with pytest.raises(AssertionError, match=r"1 of 100 cases not judged:\n.*not float"):
        assert_pass_rate(judge, [*map(str, range(99)), Samples(["fine", 1.5])], POLITE, at_least=0.5)


CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": ""}]
CUT_SHORT = {"object": "chat.completion", "choices": [{"message": CHAT[1], "finish_reason": "length"}]}


class Turn(BaseModel):
    request: str
    reply: str | None
    notes: str = ""


@pytest.mark.parametrize(
    "empty",
    [
        "",
        " \n",
        None,
        [],
        {"text": ""},
        {"source": "S", "answer": " "},
        Turn(request="Hi", reply=None),
        CHAT,
        CUT_SHORT,
    ],
)
def test_an_empty_output_fails_its_case(empty):
    outputs = {"silent": empty, "fine": Turn(request="", reply="Hello")}
    found = assert_pass_rate(judge, outputs, POLITE, at_least=0.5, check=lambda output: output.reply)
    assert (found.outcomes, list(found.verdicts)) == ({"silent": "wrong", "fine": "passed"}, ["fine"])
    with pytest.raises(AssertionError, match="silent:\n  wrong  the output is empty"):
        assert_pass_rate(judge, outputs, POLITE, at_least=1)


def test_the_case_is_the_unit_of_every_figure():
    outputs = {1: Samples(["good"] * 4), 2: Samples(["good", "polite=0"]), 3: Samples(["polite=0.6"] * 2), 4: "good"}
    found = assert_pass_rate(judge, outputs, POLITE, at_least=0.6, tags={1: "a", 2: ["a", "b"], 3: {"b"}})
    assert (found.rate, found.flaky, found.by_field) == (0.625, ["2"], {"polite": 0.625})
    assert list(found.by_tag.items()) == [("b", 0.25), ("a", 0.75)]
    assert found.outcomes == {"1": "passed", "2": "wrong", "3": "unsure", "4": "passed"}
    assert not found.verdicts["2"].value.polite
    assert found.interval[0] < 0.3 < 0.85 < found.interval[1]
    assert (found.pass_all(1), found.corrected) == (0.625, None)
    with pytest.raises(InvalidUse, match="from 1 to 1"):
        found.pass_all(2)
    with pytest.raises(AssertionError, match=r"6 of 9 samples of 4 cases passed(.|\n)*2: 1 of 2 samples passed"):
        assert_pass_rate(judge, outputs, POLITE, at_least=0.7)


def test_a_check_must_hold_too():
    outputs = {"short": "Yes.", "long": "Yes, yes, yes.", "rude": "polite=0"}
    found = assert_pass_rate(judge, outputs, POLITE, at_least=0.3, check=lambda output: len(output) < 10)
    assert found.outcomes == {"short": "passed", "long": "wrong", "rude": "wrong"}
    with pytest.raises(AssertionError, match=r"long:\n.*\n  wrong  check\(\): expected True, got False"):
        assert_pass_rate(judge, outputs, POLITE, at_least=1, check=lambda output: len(output) < 10)
    with pytest.raises(ValueError, match="check= on an output of case short"):
        assert_pass_rate(judge, outputs, POLITE, at_least=0, check=int)


async def never(output):
    return False


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"check": never}, "not an async one"),
        ({"check": True}, "takes a function"),
        ({"tags": ["billing"]}, "takes a mapping"),
        ({"tags": {"billing": ["a"]}}, r"no output \(billing\)"),
    ],
)
def test_misused_options(options, cause):
    with pytest.raises(InvalidUse, match=cause):
        assert_pass_rate(judge, {"a": "Hello"}, POLITE, at_least=0, **options)


@pytest.mark.parametrize("outputs", [[], "text", {"reply": "text"}, CHAT])
def test_samples_are_a_list_of_at_least_one_output(outputs):
    with pytest.raises(InvalidUse, match="Samples"):
        Samples(outputs)


@pytest.mark.parametrize(
    ("outputs", "expected", "floor", "cause"),
    [
        ([], POLITE, 0.5, "no outputs"),
        (["a"], POLITE, None, "at_least= or baseline="),
        (["a"], POLITE, 90, "from 0 to 1"),
        (["a"], {}, 0.5, "names no field"),
        (["a"], {"polit": True}, 0.5, "no field `polit`"),
        ("text", POLITE, 0.5, "not str"),
        (Samples(["a"]), POLITE, 0.5, "not Samples"),
        (["a", "b"], [POLITE], 0.5, "2 outputs, but 1 expectation"),
        ({"a": "a", "b": "b"}, {"a": POLITE}, 0.5, "not both: b"),
        ({1: "a", "1": "b"}, POLITE, 0.5, "distinct"),
    ],
)
def test_misuse(outputs, expected, floor, cause):
    with pytest.raises(InvalidUse, match=cause):
        assert_pass_rate(judge, outputs, expected, at_least=floor)


def test_the_trials_of_a_real_agent(shared_data):
    with (shared_data / "taubench/results.csv").open(encoding="utf-8") as file:
        solved = {(row["task"], int(row["trial"])): row["solved"] == "True" for row in csv.DictReader(file)}
    outputs = {task: Samples([f"polite={solved[task, trial]:d}" for trial in range(4)]) for task, _ in solved}
    found = assert_pass_rate(judge, outputs, POLITE, at_least=0)
    assert [round(found.pass_all(k), 3) for k in (1, 2, 3, 4)] == [0.42, 0.273, 0.22, 0.2]
    trials = [{task: Case({"solved": [each[trial]]}) for task, each in found.passes.items()} for trial in range(4)]
    assert {compare(*pair).change for pair in permutations(trials, 2)} == {"no change"}


CORRECTED = """
    def test_rate(decision_judge):
        judge = decision_judge(Quality, inputs=Turn, labels="labels.csv")
        replies = [f"polite={p}" for p in (0.95, 0.9, 0.65, 0.6, 0.1) * 10]
        outputs = {n: Samples([Turn(request=str(n), reply=reply)] * 2) for n, reply in enumerate(replies)}
        tags = {n: "<odd>" if n % 2 else "even" for n in outputs}
        found = assert_pass_rate(judge, outputs, {"polite": True}, at_least=0.4, tags=tags)
        print("corrected", found.corrected and round(found.corrected.rate, 4))
"""


def test_labels_correct_the_rate_in_every_report(project):
    project.module(CORRECTED)
    rows = labelled_rows(60)
    project.labels(rows)
    said = [(row["polite"] == "yes", float(row["reply"].split()[0].removeprefix("polite=")) >= 0.5) for row in rows]
    hits, slips = (said.count((label, True)) / [row[0] for row in said].count(label) for label in (True, False))
    result = project.record("-sv", *(f"--evalr-report=report.{kind}" for kind in ("json", "md", "html")))
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(
        [
            f"*corrected {round((0.8 - slips) / (hits - slips), 4)}",
            "*95% interval: 27.6% to 53.8%",
            "*corrected for the judge's errors: *",
            "*by tag: <odd> 40%, even 40%",
        ]
    )
    assert "`<odd> 40%, even 40%`" in project.read("report.md")
    assert "&lt;odd&gt; 40%, even 40%" in project.read("report.html")
    report = json.loads(project.read("report.json"))
    first = report["judges"][0]["gates"][0]["cases"][0]
    assert (first["case"], first["tags"], len(first["samples"])) == ("0", ["even"], 2)
    assert first["samples"][0]["key"] in {judgement["key"] for judgement in report["judgements"]}

    project.labels([*rows, rows[0] | {"id": "new", "request": "new"}])
    unrecorded = project.run("-s")
    assert unrecorded.ret == 0
    unrecorded.stdout.fnmatch_lines(["*corrected None", "*No corrected rate: some of labels.csv is not recorded*"])
