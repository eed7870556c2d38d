import csv
import re

import pytest
from support.project import labelled_rows

TEXTS = [f'007,\t {row["reply"]}\n"é" ' for row in labelled_rows(250)]


@pytest.mark.parametrize(
    ("inputs", "output"),
    [
        ("Turn", "Turn(request=f'={n}+1', reply=text)"),
        ("None", "{'reply': text, 'number': n}"),
        ("None", "[ModelRequest(parts=[UserPromptPart(f'={n}')]), ModelResponse(parts=[TextPart(text)])]"),
    ],
    ids=["model", "mapping", "conversation"],
)
def test_queue_fill_in_and_calibrate_with_no_request(project, inputs, output):
    source = f"""
        from pydantic_ai import ModelRequest, ModelResponse, TextPart, UserPromptPart

        TEXTS = {TEXTS!r}

        def test_outputs(decision_judge):
            judge = decision_judge(Quality, inputs={inputs}, labels=os.environ.get("LABELS"))
            assert judge.batch([{output} for n, text in enumerate(TEXTS)])
    """
    project.module(source, "tests/test_app")
    project.record("--evalr-label-queue=queue.csv").assert_outcomes(passed=1)
    with (project.path / "queue.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), {row["polite"] for row in rows}) == (250, {""})
    for row in rows:
        row["polite"] = "yes" if float(re.search(r"polite=([\d.]+)", str(row))[1]) >= 0.5 else "no"
    project.labels(rows, "queue.csv")

    calibrated = project.online("--evalr-calibrate", "--evalr-min-agreement=0.9", env={"LABELS": "queue.csv"})
    assert (calibrated.ret, calibrated.asked) == (0, 0)
    assert "thresholds/queue.quality-decision.json" in project.files()
    filled = project.read("queue.csv")
    assert (project.run("--evalr-label-queue=queue.csv").ret, project.read("queue.csv")) == (4, filled)
    project.run("--evalr-label-queue=next.csv", env={"LABELS": "queue.csv"})
    assert "next.csv" not in project.files()


OUTPUTS = """
    def test_batch(decision_judge):
        decision_judge(Quality).batch([{"request": "Hi", "reply": f"Reply {n}"} for n in range(3)])

    def test_one(decision_judge):
        decision_judge(Quality)({"request": "Hi", "reply": "Use ghp_" + "a1B2" * 9})
"""


@pytest.mark.parametrize("options", [(), ("--evalr-record",)], ids=["unrecorded", "no key"])
def test_the_queue_needs_no_recording_and_no_judge(project, options):
    project.module(OUTPUTS)
    result = project.run("--evalr-label-queue=queue.html", *options)
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["To label: queue.html, 4 outputs", "To label: 1 test stopped at an output*"])
    page = project.read("queue.html")
    assert '{"name": "reply", "value": "Reply 2"}' in page
    assert "a1B2a1B2" not in page


def test_a_run_that_judged_nothing_says_so(project):
    project.module("def test_missing(decision_judge): decision_judge(Quality, labels='later.csv')")
    result = project.run("--evalr-label-queue=queue.csv")
    result.stdout.fnmatch_lines(["To label: nothing; no output reached a judge that takes labels"])
    assert project.run("--evalr-label-queue=out.html", "--evalr-report=out.html").ret == 4


def test_a_tie_is_queued_until_a_third_person_decides(project):
    project.module("""
        def test_judge(decision_judge):
            decision_judge(Quality, inputs=Turn, labels=os.environ["LABELS"].split())
    """)
    rows = [{"id": name, "request": "Où ?", "reply": name, "polite": "yes", "resolved": "no"} for name in "ab"]
    project.labels(rows, "ann.csv")
    project.labels([rows[0], rows[1] | {"polite": "no"}], "bo.csv")
    (project.path / "bo.csv").write_bytes(project.read("bo.csv").encode("cp1252"))
    result = project.run("--evalr-label-queue=cy.jsonl", env={"LABELS": "ann.csv bo.csv"})
    result.stdout.fnmatch_lines(["*People tie on 1 label*", "To label: cy.jsonl, 1 output"])
    result.stdout.fnmatch_lines(["*bo.csv: it is not UTF-8, and was read as Windows-1252*"])
    project.edit("cy.jsonl", '"polite": null', '"polite": true')
    result = project.run("--evalr-label-queue=next.jsonl", env={"LABELS": "ann.csv bo.csv cy.jsonl"})
    result.stdout.no_fnmatch_line("*People tie*")
    assert "next.jsonl" not in project.files()
