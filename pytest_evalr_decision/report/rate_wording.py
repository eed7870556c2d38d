"""The phrases for a pass rate and its baseline, which failures and every report share."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..common.text import counted, excerpt, listed
from .wording import percent

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ..common.rate_records import BaselineResult, GroupChange, RateEstimate, RateResult
    from ..common.records import GateRecord


def rate_facts(rate: RateResult, most: int) -> list[tuple[str, str]]:
    """Each figure's name and its value, with at most so many fields, tags or cases in one."""
    facts = [("95% interval", _interval(rate))]
    if corrected := rate["corrected"]:
        facts.append(("corrected for the judge's errors", f"{percent(corrected['rate'])} ({_interval(corrected)})"))
    if len(rate["by_field"]) > 1:
        facts.append(("by field", _rates(rate["by_field"], most)))
    if rate["by_tag"]:
        facts.append(("by tag", _rates(rate["by_tag"], most)))
    if rate["flaky"]:
        facts.append((f"flaky ({len(rate['flaky']):,})", listed([excerpt(case) for case in rate["flaky"]], most)))
    return facts


def _interval(found: RateEstimate) -> str:
    return " to ".join(map(percent, found["interval"]))


def _rates(rates: Mapping[str, float], most: int) -> str:
    return listed([f"{excerpt(name)} {percent(rate)}" for name, rate in rates.items()], most)


def case_noun(gate: GateRecord) -> str:
    return "case" if gate["gate"] == "pass rate" else "row"


def baseline_phrase(baseline: BaselineResult, noun: str) -> str:
    """The change from the baseline, with none of the users' text."""
    broken, fixed, added, removed = baseline["broken"], baseline["fixed"], baseline["added"], baseline["removed"]
    shared = counted(baseline["shared"], f"shared {noun}")
    if not baseline["shared"]:
        change = f"no {noun} in common with this run"
    elif broken or fixed or baseline["regressed"] or baseline.get("change") == "better":
        change = f"{len(broken):,} broken and {len(fixed):,} fixed of {shared}"
        if groups := baseline.get("groups"):
            change = f"{_before_and_after(groups[0])}, {change}"
        if baseline.get("change") == "better":
            change += ", better"
        elif broken or baseline["regressed"]:
            change += f", {'worse' if baseline['regressed'] else 'within chance'} (p = {baseline['p_value']:.2g})"
    else:
        change = f"no change in {shared}"
    others = [f"{len(rows):,} {name}" for name, rows in (("added", added), ("removed", removed)) if rows]
    others += ["the drop was accepted"] if baseline.get("accepted") else []
    others += ["the judge changed"] if baseline.get("judge_changed") else []
    return "; ".join([change, *others])


def in_brief(gate: GateRecord, pass_rate: str | None) -> list[str]:
    """A line for the pass rate, and one for what the gate has shown against its baseline."""
    facts = rate_facts(gate["rate"], 3) if "rate" in gate else []
    rate = [pass_rate, *(f"{name}: {value}" for name, value in facts if not name.startswith("by "))]
    return [line for phrases in (rate, _against_baseline(gate)) if (line := "; ".join(filter(None, phrases)))]


def in_a_line(gate: GateRecord) -> str:
    """The rate and its interval, and what the gate has shown against its baseline."""
    said = []
    if rate := gate.get("rate"):
        said.append(f"pass rate {percent(rate['rate'])} (95% interval {_interval(rate)})")
        if corrected := rate["corrected"]:
            said[0] += f", corrected {percent(corrected['rate'])} ({_interval(corrected)})"
    return "; ".join([*said, *_against_baseline(gate)])


def _against_baseline(gate: GateRecord) -> list[str]:
    said = [f"baseline: {baseline_phrase(gate['baseline'], case_noun(gate))}"] if gate["baseline"] else []
    return said + (
        [f"it would catch a drop of {_points(gate['detectable_drop'])}"] if "detectable_drop" in gate else []
    )


def _points(drop: float) -> str:
    return counted(math.ceil(round(100 * drop, 1)), "point")


def detectable_phrase(drop: float) -> str:
    """How much a gate that passed its baseline has shown."""
    return f"the smallest drop that it would catch, four times in five, is {_points(drop)}"


def shown_groups(groups: Sequence[GroupChange], most: int, *, unmoved: bool = False) -> list[GroupChange]:
    """The fields and tags worth a line beside the whole, in their order. Those that really changed are kept first."""
    kinds = ("tag", "field") if sum(group["kind"] == "field" for group in groups) > 1 else ("tag",)
    parts = [g for g in groups if g["kind"] in kinds and (unmoved or g["before"] != g["after"])]
    kept = sorted(range(len(parts)), key=lambda index: parts[index]["change"] == "no change")[:most]
    return [parts[index] for index in sorted(kept)]


def group_name(group: GroupChange) -> str:
    return {"overall": "overall", "field": "", "tag": "tag "}[group["kind"]] + excerpt(group["name"])


def change_phrase(group: GroupChange, noun: str) -> str:
    """`tag billing: 85% -> 40% of 20 cases, 9 broke, worse`."""
    change = "" if group["change"] == "no change" else f", {group['change']}"
    if group["change"] == "worse" and group["kind"] != "overall" and "broken" in group:
        change = f", {group['broken']:,} broke{change}"
    return f"{group_name(group)}: {_before_and_after(group)} of {counted(group['cases'], noun)}{change}"


def _before_and_after(group: GroupChange) -> str:
    return f"{percent(group['before'])} -> {percent(group['after'])}"
