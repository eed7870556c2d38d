"""What a gate says of how its run stands to its baseline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from ..common.rate_records import BaselineResult, GroupChange
from ..common.text import counted, listed, printable
from ..report.rate_wording import change_phrase, group_name, shown_groups
from ..stats.paired import FALSE_ALARM_RATE, Comparison
from .stored_baseline import Baseline

UPDATE = "`pytest --snapshot-update`"
ACCEPT = "`pytest --snapshot-update --evalr-accept`"

_GROUPS_SHOWN = 30


class Standing(NamedTuple):
    """A run beside its baseline."""

    before: Baseline
    run: Baseline
    comparison: Comparison
    names: Mapping[str, str]
    """How to show a case, where that is not by its id."""
    noun: str

    @property
    def lost_fields(self) -> list[str]:
        """The fields that some case is no longer checked on."""
        old, new = self.before.cases, self.run.cases
        return sorted({field for name in old.keys() & new for field in old[name].scores.keys() - new[name].scores})

    @property
    def has_lost_cases(self) -> bool:
        """Whether the run checks less than the baseline holds."""
        return bool(self.comparison.removed or self.lost_fields or not self.comparison.shared)

    @property
    def judge_changed(self) -> bool:
        return len({self.before.judge, self.run.judge} - {None}) > 1

    @property
    def same_outputs(self) -> bool:
        return self._unchanged(self.comparison.moves) == self.comparison.shared > 0

    def result(self, *, replaced: bool) -> BaselineResult:
        """The record of the comparison."""
        found = self.comparison
        fell = any(group.after < group.before for group in found.groups) and found.change != "better"
        return {
            "shared": found.shared,
            "broken": self._named(found.broken),
            "fixed": self._named(found.fixed),
            "added": self._named(found.added),
            "removed": self._named(found.removed),
            "p_value": found.p_value,
            "regressed": found.change == "worse",
            "change": found.change,
            "groups": self._groups(),
            "accepted": replaced and (fell or found.change == "worse"),
            "judge_changed": self.judge_changed,
        }

    def lines(self, stored: Baseline | None, *, storable: bool) -> list[str]:
        """What happened and what to do about it, given what an update stored and whether one could store this run."""
        found = self.comparison
        if stored is self.run:
            replaced = [f"The baseline was replaced: {self._tally()}."] if found.broken or found.fixed else []
            return replaced + self._lists()
        if stored is not None and found.change == "better":
            kept = [name for name, case in stored.cases.items() if case is not self.run.cases[name]]
            said = f"The gain was stored: {self._tally()}. These keep their results, so that small losses add up"
            return [f"{said}: {listed(self._named(kept), 20)}.", *self._lists()]
        if not found.shared:
            what = "field" if self.before.cases.keys() & self.run.cases.keys() else self.noun
            return [f"The baseline shares no {what} with this run. If that is meant, run {UPDATE}.", *self._lists()]
        if found.change != "no change":
            cure = f"Run {UPDATE} and commit it, so that the gain cannot be lost unnoticed."
            if found.change == "worse":
                cure = f"If the drop is meant, store it by running this test with {ACCEPT}."
            return [*self._change(), *self._cause(), *self._lists(found.broken), *([cure] if storable else [])]
        lines = self._cause()
        if stored is not None and (found.broken or found.fixed):
            lines.append("The stored results stay as they were, so that small losses add up.")
        elif stored is None and self.has_lost_cases:
            gone = [counted(len(found.removed), self.noun)] if found.removed else []
            gone += [f"the field {field}" for field in self.lost_fields]
            lines.append(f"Gone since the baseline: {listed(gone)}. If that is meant, run {UPDATE}.")
        elif stored is None and self._has_more():
            lines.append(
                f"The baseline lacks some of this run's {self.noun}s, fields or samples. To add them: {UPDATE}."
            )
        return lines + self._lists()

    def _has_more(self) -> bool:
        old = self.before.cases
        return any(
            name not in old or case.samples > old[name].samples or case.scores.keys() - old[name].scores
            for name, case in self.run.cases.items()
        )

    def _change(self) -> list[str]:
        found, groups = self.comparison, self._groups()
        changed = [group for group in groups[1:] if group["change"] == found.change]
        # The tally is of all the fields and tags, so one that has only some of the broken cases says how many.
        apart = found.change == "worse" and any(group["broken"] != len(found.broken) for group in changed)
        places = [group_name(group) + f" ({group['broken']:,} broke)" * apart for group in changed]
        why = ""
        if found.change == "worse":
            tested = found.p_value <= FALSE_ALARM_RATE
            why = (
                f" (p = {found.p_value:.2g})" if tested else f", too large a drop to pass however few the {self.noun}s"
            )
        head = f"{found.change.capitalize()} than the baseline{' in ' * bool(places)}{listed(places)}"
        shown = [groups[0], *shown_groups(groups, _GROUPS_SHOWN, unmoved=True)]
        return [
            f"{head}{'. In all,' if apart else ':'} {self._tally()}{why}.",
            *(f"  {printable(change_phrase(g, self.noun))}" for g in shown),
        ]

    def _cause(self) -> list[str]:
        """Whether it was the judge that changed."""
        moved = [*self.comparison.broken, *self.comparison.fixed]
        same = self._unchanged(moved)
        judges = printable(f"from {self.before.judge} to {self.run.judge}")
        if self.judge_changed and self.same_outputs:
            return [f"The judge changed ({judges}), and not the application: the outputs are the baseline's."]
        if self.judge_changed:
            tally = f": {same:,} of the {counted(len(moved), 'case')} that moved had the same outputs" * bool(moved)
            return [f"The judge changed since the baseline ({judges}){tally}."]
        if self.same_outputs and moved:
            return [
                "The judge's answers or what is expected changed, and not the application: the outputs are the same."
            ]
        return []

    def _unchanged(self, names: Iterable[str]) -> int:
        pairs = ((self.before.cases[name].outputs, self.run.cases[name].outputs) for name in names)
        return sum(old is not None and old == new for old, new in pairs)

    def _tally(self) -> str:
        found = self.comparison
        tally = f"{len(found.broken):,} of {counted(found.shared, self.noun)} broke and {len(found.fixed):,} got better"
        way, word = (1, "nearer to") if found.change == "better" else (-1, "further from")
        others = len({case for case, move in found.moves.items() if way * move > 0} - {*found.broken, *found.fixed})
        return f"{tally}, with {others:,} more {word} a pass" if others else tally

    def _lists(self, broken: Sequence[str] = ()) -> list[str]:
        found = self.comparison
        lists = (("broken", broken, 100), ("added", found.added, 5), ("removed", found.removed, 20))
        lines = [f"  {title} ({len(each):,}): {listed(self._named(each), most)}" for title, each, most in lists if each]
        if not {*found.added}.isdisjoint(found.broken):
            lines.append(f"  An added {self.noun} may be a removed one renamed, so it is held to that one's results.")
        return lines

    def _named(self, cases: Iterable[str]) -> list[str]:
        return [self.names.get(case, case) for case in cases]

    def _groups(self) -> list[GroupChange]:
        return [cast(GroupChange, group._asdict()) for group in self.comparison.groups]
