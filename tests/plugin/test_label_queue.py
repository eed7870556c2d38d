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
