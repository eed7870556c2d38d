"""What a run's records say of why each test failed. The reasons hold none of the users' text."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from ..common.findings import CHECK_FIELD

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from ..common.records import CheckRecord, GateRecord
    from .result import FailedTest

VERY_SURE = 0.95
"""A judge that mostly agrees with the labels, and is this sure of another answer, has often found a wrong one."""

_Reason = tuple[str, str]

_MISSING = ("recording", "Run `pytest --evalr-record` and commit the cassettes.")
_NOT_JUDGED = ("not judged", "A judgement could not be made. The test's message says why, and what to do.")
_UNREADABLE = ("label", "The labels cannot be read. The test's message says why.")
_TOO_FEW = ("label", "There are too few labels to tell whether the judge is good. Label more outputs.")
_DOUBTED = (
    "label",
    "The judge failed its gate, mostly on rows where it is very sure of another answer than the label. Check those "
    "labels. If they are right, the judge is at fault.",
)
_FAILED_GATE = ("judge", "The judge failed its gate: it is not close enough to the labels to be trusted.")
_NOT_CALIBRATED = ("judge", "The judge could not be calibrated. The test's message says why, and what to do.")
_AGAINST_LABEL = ("judge", "This very output is labelled as the test expects, so the judge or that label is wrong.")
_CHANGED = ("judge", "The judge has changed since the baseline was stored, so the application may not have.")
_UNSURE = ("judge", "The judge is unsure. Make the question more specific, or see what else the test's message offers.")
_UNLABELLED = (
    "unchecked judge",
    "Read the output: if it really is bad, fix the application. With no labels, nothing shows that the judge is right.",
)
_UNGATED = (
    "unchecked judge",
    "Read the output: if it really is bad, fix the application. The judge has labels, but no `assert_agreement` in "
    "this run held that field to them.",
)
_TRUSTED = ("application", "The judge is sure, and it passed its gate against the labels.")
_PARTLY = ("application", "The judge is sure in a field where it meets its gate, though it fails the gate in another.")
_CALIBRATED = ("application", "The judge is sure, and it is calibrated on labels.")
_WORSE = ("application", "The same judge scored the baseline's outputs higher. Read the cases that broke.")
_PLAINLY = ("application", "Outputs are empty, or fail the test's own check=. No judge is needed to see that.")
_BASELINE = ("baseline", "The baseline is missing or out of date. The test's message gives the command to store it.")
_OTHER = ("other", "No judgement failed. See pytest's message.")

_BY_ERROR = {"MissingRecording": _MISSING, "InvalidLabels": _UNREADABLE, "CalibrationError": _NOT_CALIBRATED}
_BY_ERROR |= dict.fromkeys(
    ("SecretFound", "ServiceError", "InvalidAnswer", "InvalidInput", "BrokenFile", "StaleThresholds"), _NOT_JUDGED
)


def with_evidence(tests: Sequence[FailedTest], by_judge: Mapping[str, Mapping[str, list[Any]]]) -> list[FailedTest]:
    """Each test with what its failure points to. `by_judge` has each judge's records by kind."""
    evidence = _Evidence({test.test for test in tests}, by_judge)
    return [evidence.of(test) for test in tests]


def short_fields(gate: GateRecord) -> set[str | None]:
    """The fields in which an agreement gate failed for the judge's mistakes, and not for want of rows."""
    unmet = (each for each in gate["conditions"] if not each["passed"])
    return {
        each["field"] for each in unmet if each["name"] not in ("coverage", "judged") and "rows" not in each["name"]
    }


class _Evidence:
    def __init__(self, tests: set[str], by_judge: Mapping[str, Mapping[str, list[Any]]]) -> None:
        self._by_judge = by_judge
        self._of_tests: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
        self._labels: defaultdict[tuple[str, str], list[CheckRecord]] = defaultdict(list)
        for judge, kinds in by_judge.items():
            for record in (record for kind in ("judgement", "check", "gate") for record in kinds[kind]):
                if record.get("by") == "label":
                    self._labels[judge, record["key"]].append(record)
                if record.get("test") in tests and not record.get("labelled"):
                    self._of_tests[record["test"], record["kind"]].append(record)

    def of(self, test: FailedTest) -> FailedTest:
        judgements, checks, gates = (self._of_tests[test.test, kind] for kind in ("judgement", "check", "gate"))
        gates = [gate for gate in gates if not gate["passed"]]
        # A gate that passes allows for its wrong cases.
        by = {"assertion", *("case" if gate["gate"] == "pass rate" else "label" for gate in gates)}
        failing = [check for check in checks if check["by"] in by and check["outcome"] != "passed"]
        unmade = [record for record in judgements if record["source"] in ("missing", "failed")]
        for gate in gates:
            if gate["gate"] == "agreement" and _unmet(gate) == {"judged"}:
                rows = self._by_judge[gate["judge"]]["judgement"]
                unmade += [row for row in rows if row.get("labelled") and row["source"] in ("missing", "failed")]
        if unmade:
            reason = _MISSING if all(record["source"] == "missing" for record in unmade) else _NOT_JUDGED
        elif test.error in _BY_ERROR:
            reason = _BY_ERROR[test.error]
        elif test.error not in (None, "AssertionError", "NotJudged") and test.outcome == "error":
            reason, failing = _OTHER, []
        else:
            # After a hand-off, the last record of a key is the fallback's.
            answered = {(record["judge"], record["key"]): record for record in judgements}
            of_gate = self._of_gate(gates[0], failing) if gates else None
            reason = of_gate or self._of_checks(failing, answered) or (_PLAINLY if gates else _OTHER)
            regressed = any(gate["baseline"] and gate["baseline"]["regressed"] for gate in gates)
            if regressed and reason in (_UNLABELLED, _UNGATED, _UNSURE):
                reason = _WORSE
        keys = sorted({(record["judge"], record["key"]) for record in unmade or failing})
        return test._replace(points_to=reason[0], reason=reason[1], judgements=[list(key) for key in keys])

    def _of_gate(self, gate: GateRecord, failing: Sequence[CheckRecord]) -> _Reason | None:
        unmet, baseline = _unmet(gate), gate["baseline"]
        if "judged" in unmet:
            return _NOT_JUDGED
        if not unmet and not (baseline and baseline["regressed"]):
            return _BASELINE
        if gate["gate"] == "pass rate":
            return _CHANGED if baseline and baseline.get("judge_changed") else None
        if unmet and all("rows" in name for name in unmet):
            return _TOO_FEW
        short = short_fields(gate)
        wrong = [f for check in failing for f in check["fields"] if f["outcome"] == "wrong" and f["name"] in short]
        very_sure = sum((field["probability"] or 0) >= VERY_SURE for field in wrong)
        mostly_right = all((f["metrics"].get("kappa") or 0) >= 0.6 for f in gate["fields"] if f["name"] in short)
        return _DOUBTED if mostly_right and 2 * very_sure > len(wrong) else _FAILED_GATE

    def _of_checks(self, failing: Iterable[CheckRecord], answered: Mapping[tuple[str, str], Any]) -> _Reason | None:
        """The commonest reason. An output that is wrong in one field is wrong, however unsure the others are."""
        ranks = [_PLAINLY, _TRUSTED, _PARTLY, _CALIBRATED, _AGAINST_LABEL, _FAILED_GATE, _UNGATED, _UNLABELLED, _UNSURE]
        reasons = [
            min(
                (
                    self._of_field(check, field, answered.get((check["judge"], check["key"]), {}))
                    for field in check["fields"]
                    if field["outcome"] != "passed"
                ),
                key=ranks.index,
            )
            for check in failing
        ]
        return max(ranks, key=reasons.count) if reasons else None

    def _of_field(self, check: CheckRecord, field: Mapping[str, Any], judgement: Mapping[str, Any]) -> _Reason:
        name, kinds, version = field["name"], self._by_judge[check["judge"]], judgement.get("version")
        if name == CHECK_FIELD:
            return _PLAINLY
        if field["outcome"] == "unsure":
            return _UNSURE
        labels = (each for row in self._labels.get((check["judge"], check["key"]), ()) for each in row["fields"])
        if any(label["name"] == name and label["expected"] == field["expected"] != field["actual"] for label in labels):
            return _AGAINST_LABEL
        gates = [g for g in kinds["gate"] if g["gate"] != "pass rate" and g.get("version", version) == version]
        if met := [each["passed"] for gate in gates for each in gate["conditions"] if each["field"] == name]:
            return _FAILED_GATE if not all(met) else _PARTLY if any(map(_unmet, gates)) else _TRUSTED
        setups = [setup for setup in kinds["judge"] if setup["version"] == version]
        if any(name in setup.get("fitted", ()) for setup in setups) and not judgement.get("fallback"):
            return _CALIBRATED
        return _UNGATED if any(setup["labels"] for setup in setups) else _UNLABELLED


def _unmet(gate: GateRecord) -> set[str]:
    return {condition["name"] for condition in gate["conditions"] if not condition["passed"]}
