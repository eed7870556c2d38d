"""Records as the plugin logs them, for testing the reports without a pytest run."""

import dataclasses
import random

from pytest_evalr_decision.report.files import REPORT_SUFFIXES, write_report
from pytest_evalr_decision.report.result import FailedTest, PytestResults
from pytest_evalr_decision.report.terminal import summary_lines
from pytest_evalr_decision.stats.metrics import field_metrics

HOSTILE = (
    "<script>window.planted=1</script></script></textarea></title><img src=x onerror='window.planted=1'>"
    '"><svg onload="window.planted=1"><!-- {{ 7*7 }} [link](https://example.com) ![i](x.png) @octocat #12 '
    "| a | b |\n|---|---|\n# heading ``` `tick` \\| </details> \x1b[31m\x07\u202e\ud800 =1+1"
)


def every_report(result, folder):
    """The terminal's lines and each file's bytes."""
    for suffix in REPORT_SUFFIXES:
        write_report(folder / f"report{suffix}", result)
    files = {suffix: (folder / f"report{suffix}").read_bytes() for suffix in REPORT_SUFFIXES}
    return files | {verbosity: summary_lines(result, verbosity=verbosity, width=80) for verbosity in (-1, 0, 2)}


def pytest_results(*failed, xfailed=(), error="AssertionError", message="It failed."):
    """A run in which one test passed, and those with these ids did not."""
    counts = {"failed": len(failed), "error": 0, "passed": 1, "xfailed": len(xfailed)}
    return PytestResults(counts, [FailedTest(test, "failed", error, message) for test in failed], list(xfailed))


def with_fields(**values):
    """The `text` and `sections` of an input with these fields."""
    text, sections = "", []
    for name, value in values.items():
        text += f"\n\n## {name}\n" if text else f"## {name}\n"
        sections.append([name, len(text), len(text) + len(value)])
        text += value
    return {"text": text, "sections": sections}


def setup(judge="quality", fields=(("polite", "yes_no", [True, False]),), question="Is the reply polite?", **changes):
    described = [
        {
            "name": name,
            "kind": kind,
            "question": question,
            "options": options,
            "yes_threshold": 0.5 if kind == "yes_no" else None,
            "bar": None if kind == "number" else 0.7,
        }
        for name, kind, options in fields
    ]
    return {
        "kind": "judge",
        "judge": judge,
        "version": "v1",
        "model": "stand-in:latest",
        "fallback": None,
        "labels": None,
        "calibrated": False,
        "input_fields": None,
        "fields": described,
    } | changes


def judgement(key, source="replayed", judge="quality", yes=0.9, field="polite", **changes):
    record = {"kind": "judgement", "test": f"test_a.py::test_{key}", "judge": judge, "key": key, "source": source}
    record |= {"version": "v1", "text": f"reply {key}"}
    if source not in ("missing", "failed"):
        pairs = sorted([[True, yes], [False, 1 - yes]], key=lambda pair: -pair[1])
        answer = {"name": field, "value": pairs[0][0], "confidence": pairs[0][1], "bar": 0.7, "probabilities": pairs}
        record |= {"model": "stand-in-1", "answers": [answer]}
    return record | changes


def check(key, outcome="passed", probability=0.9, bar=0.7, judge="quality", field="polite", **changes):
    actual = str(outcome != "wrong")
    result = {"name": field, "expected": "True", "actual": actual, "probability": probability, "bar": bar}
    return {
        "kind": "check",
        "test": f"test_a.py::test_{key}",
        "judge": judge,
        "key": key,
        "by": "assertion",
        "outcome": outcome,
        "fields": [result | {"outcome": outcome}],
    } | changes


def asserted(key, yes, **changes):
    """A judgement and the check that it is true."""
    outcome = "passed" if yes >= 0.7 else "wrong" if yes <= 0.3 else "unsure"
    return [judgement(key, yes=yes, **changes), check(key, outcome, yes)]


def condition(name, actual, required, field="polite"):
    passed = actual is not None and actual >= required
    return {"field": field, "name": name, "required": required, "actual": actual, "passed": passed}


def gate(*conditions, judge="quality", **changes):
    return {
        "kind": "gate",
        "test": "test_a.py::test_gate",
        "judge": judge,
        "gate": "agreement",
        "rows": 60,
        "held_out": True,
        "passed": all(condition["passed"] for condition in conditions),
        "conditions": list(conditions),
        "fields": [],
        "parts": [],
        "hand_off_rate": None,
        "baseline": None,
        "message": "",
    } | changes


def baseline(broken=(), regressed=False):
    changes = {"broken": list(broken), "fixed": ["f1"], "added": [], "removed": ["r1"]}
    return {"shared": 59, **changes, "p_value": 0.004 if regressed else 0.5, "regressed": regressed}


def field_result(rows, name="polite", scale="binary", bar=0.7):
    labels, answers, confidences = ([row[column] for row in rows] for column in range(3))
    sure = [confidence is None or confidence >= bar for confidence in confidences]
    metrics = dataclasses.asdict(field_metrics(name, scale, labels, answers, confidences, sure))
    metrics = {name: list(value) if isinstance(value, tuple) else value for name, value in metrics.items()}
    metrics["confusion"] = [[*pair, count] for pair, count in metrics["confusion"].items()]
    metrics["missed"] = [[label, *counts] for label, counts in metrics["missed"].items()]
    return {"name": name, "metrics": metrics, "target": 0.9, "bar": bar, "rows": rows}


def yes_no_rows(count):
    chance = random.Random(count)
    probabilities = [chance.betavariate(0.5, 0.4) for _ in range(count)]
    return [[chance.random() < yes, yes >= 0.5, max(yes, 1 - yes), yes] for yes in probabilities]


def choice_rows(options, count):
    chance = random.Random(count)
    rows = []
    for index in range(count):
        label, confidence = options[index % len(options)], chance.betavariate(3, 0.6)
        rows.append([label, label if chance.random() < confidence else chance.choice(options), confidence, None])
    return rows


def calibration(judge="quality", field="polite", **changes):
    fitted = {"name": field, "yes_threshold": 0.55, "bar": 0.8, "missed": [[False, 3, 26]]}
    fitted |= {"agreement_before": 0.85, "agreement_after": 0.93, "coverage_before": 0.9, "coverage_after": 0.72}
    return {
        "kind": "calibration",
        "judge": judge,
        "path": "thresholds/labels.quality.json",
        "changed": True,
        "fitted_rows": 140,
        "held_out_rows": 60,
        "fields": [fitted],
    } | changes


def moved(key, shift=0.0, judge="quality", **changes):
    return {
        "kind": "moved",
        "judge": judge,
        "key": key,
        "excerpt": f"reply {key}",
        "models": ["stand-in-1", "stand-in-1"],
        "flipped": [],
        "shift": shift,
        "shifted": "polite",
    } | changes


def note(text, fails_run=False):
    return {"kind": "note", "text": text, "fails_run": fails_run}


def busy_run():
    """Every kind of record and of field."""
    intents = [f"intent_number_{index}" for index in range(77)]
    fields = [("polite", "yes_no", [True, False]), ("intent", "choice", intents), ("stars", "rubric", [1, 2, 3])]
    results = [
        field_result(yes_no_rows(60)),
        field_result(choice_rows(intents, 400), "intent", "categorical"),
        field_result(choice_rows([1, 2, 3], 60), "stars", "ordinal"),
        field_result([[i / 10, (i * 7 % 10 + i) / 20, None, None] for i in range(10)], "risk", "numeric", None),
    ]
    parts = [{"name": "fallback", "rows": 6, "agreement": {"polite": 0.5}}]
    conditions = condition("agreement", 0.85, 0.9), condition("coverage", 0.8, 0.5)
    return [
        setup(fields=[*fields, ("risk", "number", [])], labels="labels.csv"),
        setup("tone"),
        *asserted("good", 0.95),
        *asserted("near", 0.72, source="recorded", cost=0.0012),
        *asserted("torn", 0.55),
        judgement("torn", fallback=True, model="language-1"),
        *asserted("rude", 0.02),
        *asserted("curt", 0.2),
        judgement("other", judge="tone", input={"reply": "reply other"}),
        judgement("new", "missing", cause="No recording. Run: pytest --evalr-record"),
        judgement("row", labelled=True, yes=0.03),
        check("row", "wrong", 0.97, by="label", case="labels.csv:12", test="test_a.py::test_gate"),
        gate(
            *conditions,
            fields=results,
            parts=parts,
            hand_off_rate=0.1,
            baseline=baseline(["labels.csv:12"], regressed=True),
            message="The judge disagrees too often.",
        ),
        calibration(),
        moved("good", 0.6, flipped=[["polite", "False", "True"]], models=["stand-in-0", "stand-in-1"]),
        note("The labels changed since the fit."),
    ]


def hostile_run(text=HOSTILE):
    """The text wherever a user, a model or a labels file can put any."""
    options = [f"{index}{text}" for index in range(9)]
    results = [
        field_result(choice_rows(options, 40), text, "categorical"),
        field_result(choice_rows(options[:2], 20), text, "categorical"),
    ]
    wrong = check("k", "wrong", judge=text, field=text, test=text, by="case", case=text)
    wrong["fields"][0] |= {"expected": text, "actual": text}
    answer = {"name": text, "value": text, "confidence": 0.9, "bar": 0.7, "probabilities": [[text, 0.9]]}
    shared = {"judge": text, "test": text, "message": text, "fields": results, "baseline": baseline([text])}
    parts = [{"name": "fallback", "rows": 1, "agreement": {text: 1.0}}]
    return [
        setup(text, [(text, "choice", options)], text, labels=text),
        judgement("k", judge=text, test=text, text=text, model=text, answers=[answer]),
        wrong,
        check("k", probability=0.71, judge=text, field=text, test=text),
        judgement("m", "failed", judge=text, cause=text, text=text),
        gate(condition("agreement", 0.5, 0.9, text), **shared, parts=parts, hand_off_rate=0.1),
        gate(condition("agreement", 0.5, 0.9, text), **shared, gate="minimum agreement"),
        calibration(text, text, path=text),
        moved("k", 0.5, text, excerpt=text, models=["older", text], flipped=[[text, text, text]]),
        note(text),
        note(f"!{text}", fails_run=True),
    ]
