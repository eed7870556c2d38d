"""Cases and fields that came as others went. They may be those under new names, and a new name must hide no drop."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from statistics import fmean

from ..stats.scores import Case, credit

_Cases = Mapping[str, Case]

_LIKENESSES: tuple[Callable[[Case], Hashable], ...] = (
    lambda case: case.outputs,
    lambda case: frozenset(case.tags) or None,
    lambda _: True,
)


def with_new_names(before: _Cases, run: _Cases) -> dict[str, Case]:
    """The stored cases, and again under its name for each case or field that took the place of one.

    That is a guess, so it is only compared with, and never stored.
    """
    names = {name: name for name in before.keys() & run} | {new: old for old, new in _pairs(before, run)}
    return {**before, **{new: _with_new_fields(before[old], run[new]) for new, old in names.items()}}


def _with_new_fields(old: Case, new: Case) -> Case:
    if old.scores.keys() == new.scores.keys():
        return old
    gone, came = (sorted(one.scores.keys() - other.scores) for one, other in ((old, new), (new, old)))
    return old._replace(scores={**old.scores, **{now: old.scores[was] for was, now in zip(gone, came, strict=False)}})


def _pairs(before: _Cases, run: _Cases) -> Iterator[tuple[str, str]]:
    """By their outputs, then within their tags, then as they are left: each in order from the worst to the best."""
    gone, came = before.keys() - run, run.keys() - before
    for likeness in _LIKENESSES if gone and came else ():
        went = _alike(gone, before, likeness)
        for mark, new in _alike(came, run, likeness).items():
            count = min(len(went[mark]), len(new))
            for pair in zip(_spread(went[mark], count), _spread(new, count), strict=True):
                gone.remove(pair[0])
                came.remove(pair[1])
                yield pair


def _spread(names: list[str], count: int) -> list[str]:
    """So many of them, at even steps, so that they fail about as often as all do."""
    return [names[(2 * step + 1) * len(names) // (2 * count)] for step in range(count)]


def _alike(names: set[str], cases: _Cases, likeness: Callable[[Case], Hashable]) -> dict[Hashable, list[str]]:
    """The names in groups, each worst first."""
    groups = defaultdict(list)
    for name in sorted(names, key=lambda name: (_worth(cases[name]), name)):
        if (mark := likeness(cases[name])) is not None:
            groups[mark].append(name)
    return groups


def _worth(case: Case) -> float:
    return fmean(credit(score) for scores in case.scores.values() for score in scores)
