"""The words of a comparison, which every report shares. Only those that say so hold users' text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...common.findings import needed
from ...common.text import counted, excerpt, figure, listed
from ..rate_wording import group_name
from ..wording import money, percent
from .headline import baselines, crashed

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ...common.records import FieldCheck
    from ..comparison_records import GateComparison, GateSide, MovedCase
    from ..result import RunResult

NOUNS = {"pass rate": "case", "agreement": "row", "assertions": "assertion"}


def overview(result: RunResult) -> str:
    """What the headline rests on, in a few sentences."""
    sentences = []
    if tests := len(crashed(result)):
        sentences.append(f"{counted(tests, 'test')} failed before a judgement that the other run made.")
    if found := result.comparison:
        for kind, noun in NOUNS.items():
            gates = [gate for gate in found["gates"] if gate["kind"] == kind]
            shared = sum(gate["groups"][0]["cases"] for gate in gates if gate["groups"])
            broken, fixed = sum(gate["broken"] for gate in gates), sum(gate["fixed"] for gate in gates)
            if shared:
                sentences.append(f"Of {counted(shared, noun)} in both runs, {broken:,} broke and {fixed:,} got better.")
            if gone := sum(len(gate["removed"]) for gate in gates):
                sentences.append(f"This run lacks {counted(gone, noun)}.")
            if redefined := sum(len(gate["redefined"]) for gate in gates):
                sentences.append(f"For {counted(redefined, noun)} with new outputs, what counts as a pass has changed.")
        if found["joint_loss"]:
            sentences.append(
                f"The pass rates are worse together, though none is alone (p = {found['joint_loss']:.2g})."
            )
        if found["unmade"]:
            sentences.append(f"The other run could not make {counted(found['unmade'], 'judgement')}.")
    if worse := sum(each["regressed"] for each in baselines(result)):
        sentences.append(f"{counted(worse, 'gate')} fell below {'its' if worse == 1 else 'their'} baseline.")
    if any(each.get("accepted") for each in baselines(result)):
        sentences.append("A drop was accepted.")
    return " ".join(sentences)


def status(gate: GateComparison) -> str:
    """`worse`, `new`, `gone`."""
    return gate["change"] or ("new" if not gate["before"] else "gone" if not gate["after"] else "not paired")


def subject(gate: GateComparison) -> str:
    """The gate's test, or the judge of the assertions. Users' text."""
    side = gate["after"] or gate["before"]
    assert side is not None
    return side["judge"] if gate["kind"] == "assertions" else side["test"] or "--evalr-min-agreement"


def tally(gate: GateComparison) -> str:
    """`8 broken and 1 fixed of 20 cases (p = 0.004); 9 with new outputs`."""
    noun, before, after = NOUNS[gate["kind"]], gate["before"], gate["after"]
    if not (before and after):
        side = before or after
        assert side is not None
        return f"{counted(side['cases'], noun)}, which {'passed' if side['passed'] else 'failed'}"
    said = [f"no {noun} can be paired"]
    if gate["groups"]:
        shared = counted(gate["groups"][0]["cases"], noun)
        said = [f"{gate['broken']:,} broken and {gate['fixed']:,} fixed of {shared}"]
        if gate["p_value"] is not None and gate["p_value"] < 1:
            said[0] += f" (paired test, p = {gate['p_value']:.2g})"
        if gate["kind"] != "agreement":
            changed = gate["changed_outputs"]
            said.append(f"{changed:,} with new outputs" if changed else "the outputs are the same")
    if gate["kind"] != "assertions" and before["passed"] != after["passed"]:
        said.append("the gate passes now" if after["passed"] else "the gate fails now")
    return "; ".join(said)


def facts(gate: GateComparison, most: int) -> Iterator[tuple[str, str]]:
    """What else differs, by name. The values are users' text."""
    before, after = gate["before"], gate["after"]
    if not (before and after):
        return
    if before["test"] != after["test"]:
        yield "was", before["test"] or "--evalr-min-agreement"
    if judge_changed := _judge_changed(before, after):
        yield "judge", f"{_judge(before, after)} -> {_judge(after, before)}"
    if (judge_changed or gate["kind"] == "agreement") and (before["cost"], after["cost"]) != (None, None):
        yield "cost as recorded", f"{_cost(before)} -> {_cost(after)}"
    for name, each in (
        ("gone", gate["removed"]),
        ("fields gone", gate["lost_fields"]),
        ("new", gate["added"]),
        ("another answer expected, or a lower threshold", gate["redefined"]),
    ):
        if each:
            yield f"{name} ({len(each):,})", listed([excerpt(one, 100) for one in each], most)


def _judge_changed(before: GateSide, after: GateSide) -> bool:
    """What one side does not know is no change."""
    known = ((before["version"], after["version"]), (before["models"], after["models"]))
    return before["judge"] != after["judge"] or any(was and now and was != now for was, now in known)


def _judge(side: GateSide, other: GateSide) -> str:
    only_the_version = (side["judge"], side["models"]) == (other["judge"], other["models"])
    details = [*side["models"], *([f"version {side['version']}"] if only_the_version else [])]
    return side["judge"] + (f" ({', '.join(details)})" if details else "")


def _cost(side: GateSide) -> str:
    return (
        "unknown" if side["cost"] is None else f"{money(side['cost'])} for {counted(side['judgements'], 'judgement')}"
    )


def rows(gate: GateComparison) -> Iterator[tuple[str, str, str, str, str]]:
    """Each rate's name, which is users' text, its cases, its value before and after, and whether it really changed."""
    groups = gate["groups"]
    if sum(group["kind"] == "field" for group in groups) == 1:
        # A lone field is the whole, under its own name.
        groups = [groups[0] | {"kind": "field", "name": groups[1]["name"]}, *groups[2:]]
    for group in groups:
        name = group_name(group) + ": right and sure" * (gate["kind"] == "agreement")
        change = "" if group["change"] == "no change" else group["change"]
        yield name, f"{group['cases']:,}", percent(group["before"]), percent(group["after"]), change
    for each in gate["figures"]:
        yield f"{excerpt(each['field'])}: {each['name']}", "", percent(each["before"]), percent(each["after"]), ""


def findings(move: MovedCase, *, labelled: bool) -> list[str]:
    """How the case's result changed: `polite: passed 0.95 -> wrong 0.03`. Users' text."""
    before, after = move["before"], move["after"]
    said = []
    if max(before["samples"], after["samples"]) > 1:
        said.append(f"{before['passed']} of {before['samples']} -> {after['passed']} of {after['samples']} passed")
    if not (before["fields"] and after["fields"]):
        return [*said, "the output was empty" if after["fields"] else "the output is empty"]
    was = {field["name"]: field for field in before["fields"]}
    pairs = [(was[now["name"]], now) for now in after["fields"] if was.get(now["name"], now) != now]
    for old, new in [pair for pair in pairs if pair[0]["outcome"] != pair[1]["outcome"]] or pairs:
        name = new["name"]
        if old["expected"] != new["expected"]:
            name += f" ({'labelled' if labelled else 'expected'} {old['expected']} -> {new['expected']})"
        elif labelled:
            name += f" (labelled {new['expected']})"
        said.append(f"{name}: {_result(old, labelled=labelled)} -> {_result(new, labelled=labelled)}")
    return said


def _result(field: FieldCheck, *, labelled: bool) -> str:
    word = f"{'unsure, ' * (field['outcome'] == 'unsure')}{field['actual']}" if labelled else field["outcome"]
    return word if field["probability"] is None else f"{word} {figure(field['probability'], needed(field) or 0)}"
