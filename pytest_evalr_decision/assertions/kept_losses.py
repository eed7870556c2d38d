"""What an update stores of a better run, so that a gain in one place does not write off the losses in another."""

from ..stats.paired import Comparison, Group, compare
from ..stats.scores import Case, passing, worst
from .stored_baseline import Baseline

_FEWEST = 3
_LEAST_SHARE = 0.8


def with_losses_kept(before: Baseline, run: Baseline, found: Comparison) -> Baseline:
    """The run, but with the stored results of the cases that broke in a field or a tag that is slipping."""
    slipping = [group for group in found.groups if _is_slipping(group)]
    old = before.reshaped(run).cases
    lost = [name for name in found.broken if any(_fell(old[name], run.cases[name], group) for group in slipping)]
    while lost:
        cases = {**run.cases, **{name: old[name] for name in lost}}
        # The run must pass what it stores. Without the gains beside them, all its losses might fail it.
        if compare(cases, run.cases).change == "no change":
            return run._replace(cases=cases)
        del lost[len(lost) * 3 // 4 :]
    return run


def _is_slipping(group: Group) -> bool:
    """Noise breaks some cases and fixes others. Keeping its losses too would hold later runs to the best of two."""
    return round((group.before - group.after) * group.cases, 6) >= max(_FEWEST, _LEAST_SHARE * group.broken)


def _fell(old: Case, new: Case, group: Group) -> bool:
    if group.kind == "field":
        return group.name in new.scores and passing(new.scores[group.name]) < passing(old.scores[group.name])
    return group.name in new.tags and passing(worst(new.scores.values())) < passing(worst(old.scores.values()))
