"""`verdict_snapshot`: the same values, and probabilities within a tolerance."""

from collections.abc import Iterator, Mapping
from typing import Any

from syrupy.assertion import SnapshotAssertion
from syrupy.extensions.amber import AmberSnapshotExtension

from ..common.defaults import DEFAULT_SNAPSHOT_TOLERANCE
from ..common.errors import BrokenFile, InvalidUse
from ..common.findings import odds, overall_outcome
from ..common.records import FieldCheck
from ..common.text import printable
from ..schema.answers import probability_of, round_probability
from ..schema.fields import record_value, shown
from ..schema.structure import verdict_fields
from ..schema.thresholds import share
from ..schema.verdict import Verdict
from . import stored
from .checks import check_fields
from .explain import explanation
from .matchers import Exactly
from .reporting import log_checks, shown_ids

_NEGLIGIBLE = 0.0005


class VerdictExtension(AmberSnapshotExtension):
    """Stores in the same file as syrupy's own snapshots, under names of its own."""

    tolerance = DEFAULT_SNAPSHOT_TOLERANCE
    moved: dict[str, str]
    """How each field that does not match has changed."""
    before: dict[str, dict[str, Any]]

    @classmethod
    def get_snapshot_name(cls, *, test_location: Any, index: Any = 0) -> str:
        name = index if isinstance(index, str) else f"verdict {index + 1}" if index else "verdict"
        return super().get_snapshot_name(test_location=test_location, index=name)

    def serialize(self, data: Any, **kwargs: Any) -> str:
        return stored.dumps("fields", {prefix + name: e for prefix, v in _verdicts(data) for name, e in _entries(v)})

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        before, now = stored.loads("fields", snapshot_data) or {}, stored.loads("fields", serialized_data) or {}
        changes = {name: _change(before.get(name), now.get(name), self.tolerance) for name in before | now}
        self.before, self.moved = before, {name: change for name, change in changes.items() if change}
        return not self.moved

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        if snapshot_data:
            yield from (printable(f"{name}: {change}") for name, change in self.moved.items())
        yield "If this is meant, run `pytest --snapshot-update` and commit the snapshot."


class VerdictSnapshot(SnapshotAssertion):
    """The type of the `verdict_snapshot` fixture. Compare it with a verdict, or a list or mapping of verdicts."""

    tolerance = DEFAULT_SNAPSHOT_TOLERANCE
    """How far any probability may move."""
    _once: float | None = None

    def __call__(self, *, tolerance: float | None = None, **options: Any) -> "VerdictSnapshot":
        """Set the tolerance, or syrupy's `name=`, for the next comparison."""
        self._once = None if tolerance is None else share("tolerance", tolerance)
        super().__call__(**options)
        return self

    def __eq__(self, other: Any) -> bool:
        __tracebackhide__ = True
        extension = self.extension
        if not isinstance(extension, VerdictExtension):
            return super().__eq__(other)
        extension.tolerance, self._once = self.tolerance if self._once is None else self._once, None
        extension.moved = {}
        checked = [(prefix, verdict, _own_checks(verdict)) for prefix, verdict in _verdicts(other)]
        for _, verdict, checks in checked:
            if overall_outcome(checks) != "passed":
                for check in checks:
                    said = "the judge is unsure" if check["outcome"] == "unsure" else f"got {check['actual']}"
                    check["finding"] = printable(said) + f"; {odds(check)}" * (check["probability"] is not None)
                log_checks(verdict, checks, "assertion")
                why = explanation(verdict, checks)
                raise AssertionError(f"An unsure verdict is neither stored nor matched: {why}")
        matches = super().__eq__(other)
        if isinstance(error := self.executions[self.num_executions - 1].exception, BrokenFile):
            raise error
        for prefix, verdict, checks in checked:
            for check in checks:
                if not matches and (name := prefix + check["name"]) in extension.moved:
                    _mark_changed(check, verdict, extension.before.get(name), extension.moved[name])
            if matches or extension.moved:
                log_checks(verdict, checks, "assertion")
        return matches

    __hash__ = object.__hash__


def _verdicts(data: Any) -> list[tuple[str, Verdict[Any]]]:
    """Each verdict with the prefix of its fields' names."""
    if isinstance(data, Verdict):
        return [("", data)]
    named = data.items() if isinstance(data, Mapping) else enumerate(data) if isinstance(data, list | tuple) else ()
    pairs = [(str(name), verdict) for name, verdict in named]
    ids = shown_ids([name for name, _ in pairs], stored=True) if isinstance(data, Mapping) else {}
    verdicts = [(f"[{ids.get(name, name)}] ", verdict) for name, verdict in pairs]
    if not verdicts or not all(isinstance(verdict, Verdict) for _, verdict in verdicts):
        raise InvalidUse("verdict_snapshot compares with a verdict, or with a list or mapping of one or more.")
    if len(dict(verdicts)) < len(verdicts):
        raise InvalidUse("Two of the mapping's keys are the same once they are strings. Make them distinct.")
    return verdicts


def _own_checks(verdict: Verdict[Any]) -> list[FieldCheck]:
    """The verdict held against its own values, which leaves only whether it is sure."""
    fields = verdict_fields(type(verdict.value))
    judged = [(fields[name], Exactly(value)) for name, value in verdict.judged.items() if fields[name].scale]
    if not judged:
        raise InvalidUse(f"{verdict.evaluator} judged no field but text, which a snapshot does not compare.")
    return check_fields(verdict, judged, {})


def _mark_changed(check: FieldCheck, verdict: Verdict[Any], before: dict[str, Any] | None, change: str) -> None:
    """What is expected is the stored value, so the probability is that value's in this run."""
    check.update({"outcome": "wrong", "finding": printable(change), "bar": None})
    check.pop("needs", None)
    if before is not None:
        field, value = verdict_fields(type(verdict.value))[check["name"]], before.get("value")
        distribution = verdict.probabilities.get(field.name)
        comparable = distribution and isinstance(value, list) == (field.kind == "options")
        check["expected"] = shown(value)
        check["probability"] = probability_of(field, distribution, value) if distribution and comparable else None


def _entries(verdict: Verdict[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Text is left out: a language model words it anew at each recording."""
    fields = verdict_fields(type(verdict.value))
    for name, value in verdict.judged.items():
        field = fields[name]
        if field.kind == "number" and field.asked and field.upper:
            yield name, {"value": round(value, 6), "out_of": field.upper}
        elif field.scale:
            given = {value: verdict.confidence[name]} if name in verdict.confidence else {}
            given = verdict.probabilities.get(name, given)
            rounded = {_label(option): round(p, 4) for option, p in given.items() if p >= _NEGLIGIBLE}
            yield name, {"value": record_value(value)} | ({"p": rounded} if given else {})


def _label(option: Any) -> str:
    return option if isinstance(option, str) else shown(option)


def _change(before: dict[str, Any] | None, now: dict[str, Any] | None, tolerance: float) -> str | None:
    if before is None or now is None:
        return "is not in the snapshot" if before is None else "is in the snapshot, but was not judged"
    was = before.get("value")
    changed = f"was {shown(was)}, is now {shown(now['value'])}"
    old, new = before.get("p", {}), now.get("p", {})
    if "out_of" in now and before.get("out_of") == now["out_of"]:
        return changed if round_probability(abs(before["value"] - now["value"]) / now["out_of"]) > tolerance else None
    if was != now["value"]:
        if (option := _label(was)) in old and new:
            return f"{changed}; P({shown(was)}) was {old[option]:.2f}, is now {new.get(option, 0):.2f}"
        return changed
    if ("p" in before) != ("p" in now):
        return (
            "had probabilities, and now comes from the fallback"
            if "p" in before
            else "no longer comes from the fallback"
        )
    moves = [
        f"P({option}) was {old.get(option, 0):g}, is now {new.get(option, 0):g}"
        for option in old | new
        if round_probability(abs(old.get(option, 0) - new.get(option, 0))) > tolerance
    ]
    return f"{'; '.join(moves)} (tolerance {tolerance:g})" if moves else None
