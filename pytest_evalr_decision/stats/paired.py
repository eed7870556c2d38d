"""Whether one run is really worse or better than another: a test paired by case, overall and by field and tag."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeAlias

from ..common.rate_records import Change, GroupKind
from .scores import PASS_MARK, Case, Score, credit, has_probabilities, passing, worst
from .sign_flip import Family, p_values
from .style import common_shifts, levelled

FALSE_ALARM_RATE = 0.05
FALSE_IMPROVEMENT_RATE = 0.008
LARGE_CHANGE = 0.25
"""A change in the pass rate that counts however few the cases are."""

_MANY_BROKEN = 0.001
"""Cases that only just fail lose little credit, so passes are tested too, at this level."""
_NEGLIGIBLE = 0.15
"""A smaller move is noise, unless it passes or fails a sample."""

_Key: TypeAlias = tuple[GroupKind, str]
_OVERALL: _Key = ("overall", "")


class Group(NamedTuple):
    """The shared cases as a whole, in one field, or with one tag."""

    kind: GroupKind
    name: str
    cases: int
    before: float
    """The pass rate."""
    after: float
    p_value: float
    """The chance of so large a loss in any group, when the runs differ only by chance."""
    change: Change
    broken: int
    """How many of its cases pass less often."""


class Comparison(NamedTuple):
    """How a run differs from an earlier one. The lists of cases are sorted."""

    change: Change
    """Worse if any group is. Better if some group is, none is worse, and the pass rate has not fallen."""
    groups: list[Group]
    """The whole, then the fields, then the tags, each worst first. Empty if no case is shared."""
    moves: dict[str, float]
    """How far each shared case moved, from -1 to 1, worst first. What the test takes for noise is 0."""
    broken: list[str]
    """Cases with a field that passes less often."""
    fixed: list[str]
    """Cases with a field that passes more often, and none that broke."""
    added: list[str]
    removed: list[str]
    detectable_drop: float
    """The smallest drop in the pass rate that these cases would show four times in five."""

    @property
    def shared(self) -> int:
        """How many cases have a field on both sides."""
        return len(self.moves)

    @property
    def p_value(self) -> float:
        return min((group.p_value for group in self.groups), default=1.0)


class _Pair(NamedTuple):
    """One case in one group."""

    before: float
    """The share of its samples that passed."""
    after: float
    moves: tuple[float, float]
    """Its change in credit as it was judged, and without any change of style."""
    variance: float
    """Of a move by chance, as far as the samples show it."""
    step: float
    """Its change in the share that passed, with or without a change of style, whichever is higher."""

    @property
    def move(self) -> float:
        """Style may excuse a move, but never makes one."""
        return min(self.moves, key=abs) if self.moves[0] * self.moves[1] > 0 else 0.0


def compare(before: Mapping[str, Case], after: Mapping[str, Case]) -> Comparison:
    """Compare two runs on the cases and fields that both have, under the tags that either has."""
    shared = {
        name: pair for name in sorted(before.keys() & after.keys()) if (pair := _shared(before[name], after[name]))
    }
    shifts = (
        common_shifts(list(shared.values())) if any(old.scores != new.scores for old, new in shared.values()) else {}
    )
    cases = {name: _pairs(old, new, shifts) for name, (old, new) in shared.items()}
    # More samples on one side make the moves lopsided, and false alarms likelier, so their p-values are doubled.
    groups = _groups(list(cases.values()), 2 if any(old.samples != new.samples for old, new in shared.values()) else 1)
    changes = {group.change for group in groups}
    better = "better" in changes and groups[0].after >= groups[0].before
    steps = {name: [p.after - p.before for key, p in case.items() if key[0] == "field"] for name, case in cases.items()}
    return Comparison(
        change="worse" if "worse" in changes else "better" if better else "no change",
        groups=groups,
        moves=dict(sorted(((name, case[_OVERALL].move) for name, case in cases.items()), key=lambda item: item[1])),
        broken=[name for name, each in steps.items() if min(each) < 0],
        fixed=[name for name, each in steps.items() if min(each) >= 0 < max(each)],
        added=sorted(after.keys() - shared.keys()),
        removed=sorted(before.keys() - shared.keys()),
        detectable_drop=_detectable_drop([case[_OVERALL] for case in cases.values()], [*shared.values()], len(groups)),
    )


def _shared(old: Case, new: Case) -> tuple[Case, Case] | None:
    """Both sides of a case, in the fields that both have."""
    if old.scores.keys() == new.scores.keys():
        return old, new
    fields = [field for field in new.scores if field in old.scores]
    return (old.only(fields), new.only(fields)) if fields else None


def _pairs(old: Case, new: Case, shifts: Mapping[str, float]) -> dict[_Key, _Pair]:
    """The case in each group that it belongs to. A sample is as good as its worst field."""
    sides = {}
    for field, scores in new.scores.items():
        judged = _alike(old.scores[field], scores)
        sides[field] = (*judged, *levelled(*judged, shifts.get(field, 0.0)))
    by_field: dict[_Key, _Pair] = {("field", field): _pair(*each) for field, each in sides.items()}
    whole = _pair(*map(worst, zip(*sides.values(), strict=True)))
    return {_OVERALL: whole} | by_field | {("tag", tag): whole for tag in (*new.tags, *old.tags)}


def _pair(was: Sequence[Score], now: Sequence[Score], *unstyled: Sequence[Score]) -> _Pair:
    variance = _variance_of_mean(was) + _variance_of_mean(now)
    moves = (0.0, 0.0) if was == now else (_move(was, now), _move(*unstyled))
    before, after = passing(was), passing(now)
    step = 0.0 if was == now else max(after - before, passing(unstyled[1]) - passing(unstyled[0]))
    return _Pair(before, after, moves, variance, step)


def _variance_of_mean(scores: Sequence[Score]) -> float:
    count = len(scores)
    return _squares(list(map(credit, scores))) / (count - 1) / count if count > 1 else 0.0


def _alike(old: Sequence[Score], new: Sequence[Score]) -> tuple[Sequence[Score], Sequence[Score]]:
    """Unless both sides have probabilities, they are compared on their passes."""
    if old == new or has_probabilities([*old, *new]):
        return old, new
    return [each >= PASS_MARK for each in old], [each >= PASS_MARK for each in new]


def _move(was: Sequence[Score], now: Sequence[Score]) -> float:
    move = fmean(list(map(credit, now))) - fmean(list(map(credit, was)))
    return move if abs(move) >= _NEGLIGIBLE or passing(was) != passing(now) else 0.0


def _squares(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values)


def _groups(cases: Sequence[Mapping[_Key, _Pair]], caution: int) -> list[Group]:
    members: dict[_Key, list[_Pair]] = {}
    for case in cases:
        for key, pair in case.items():
            members.setdefault(key, []).append(pair)
    handicaps = {"overall": 1, "field": 1, "tag": 2}
    families = [Family([key for key in members if key[0] == kind], handicap) for kind, handicap in handicaps.items()]
    moved = [case for case in cases if any(pair.moves != (0, 0) for pair in case.values())]
    # Each way, a case counts for whichever of its two moves makes less of a change.
    losses, gains = (
        p_values(
            [{key: round(1000 * max(way * m for m in p.moves)) for key, p in case.items()} for case in moved], families
        )
        for way in (1, -1)
    )
    stepped = [case for case in cases if any(pair.step for pair in case.values())]
    breaks = p_values([{key: round(1000 * pair.step) for key, pair in case.items()} for case in stepped], families)
    losses |= {key: min(p, losses.get(key, 1.0)) for key, p in breaks.items() if p <= _MANY_BROKEN}
    groups = []
    for key, pairs in members.items():
        before, after = fmean(pair.before for pair in pairs), fmean(pair.after for pair in pairs)
        # A large change in a few cases of many is common by chance, so only a group of them all is held to this.
        step = round(after - before, 9) if len(pairs) == len(cases) else 0
        loss, gain = (min(caution * found.get(key, 1.0), 1.0) for found in (losses, gains))
        worse = loss <= FALSE_ALARM_RATE or step <= -LARGE_CHANGE or (key == _OVERALL and before > after == 0)
        better = gain <= FALSE_IMPROVEMENT_RATE or step >= LARGE_CHANGE
        change: Change = "worse" if worse else "better" if better else "no change"
        broken = sum(pair.after < pair.before for pair in pairs)
        groups.append(Group(*key, len(pairs), before, after, loss, change, broken))
    return sorted(
        groups, key=lambda g: (list(handicaps).index(g.kind), round(g.after - g.before, 9), g.p_value, g.name)
    )


def _detectable_drop(pairs: Sequence[_Pair], shared: Sequence[tuple[Case, Case]], groups: int) -> float:
    """Solves for the drop whose mean move is 2.5 standard errors, where the drop itself adds to the error."""
    if not (count := len(pairs)):
        return 1.0
    noise = max(_squares([pair.moves[1] for pair in pairs]) / count, fmean(pair.variance for pair in pairs))
    # What a broken sample loses: as much as the failed ones lack, weighted towards those that are surely wrong.
    lacks = [1 - credit(each) for _, new in shared for each in worst(new.scores.values()) if each < PASS_MARK]
    step = max(fmean(lacks, lacks), _NEGLIGIBLE) if lacks else 1.0
    errors = 6.2 if groups <= 2 else 7.2  # Squared. Other groups take some of the allowance of false alarms.
    root = math.sqrt((errors * step) ** 2 + 4 * (count + errors) * errors * noise)
    tested = (errors * step + root) / (2 * (count + errors) * step)
    return min(tested, LARGE_CHANGE + 0.84 * math.sqrt(noise / count) / step, 1.0)
