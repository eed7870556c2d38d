"""Cases and fields that came as others went. They may be those under new names, and a new name must hide no drop."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from statistics import fmean

from ..stats.scores import Case, credit, pass_rate

_Cases = Mapping[str, Case]

_LIKENESSES: tuple[Callable[[Case], Hashable], ...] = (
    lambda case: case.outputs,
    lambda case: frozenset(case.tags) or None,
    lambda _: True,
)


def with_new_names(before: _Cases, run: _Cases) -> dict[str, Case]:
    """The stored cases, and what to hold each new case or field to that took the place of one."""
    cases = {name: _with_new_fields(case, run[name]) if name in run else case for name, case in before.items()}
    for old, new in _pairs(before, run):
        was, now = _with_new_fields(before[old], run[new]), run[new]
        fell = any(_worth(now.only([field])) < _worth(was.only([field])) for field in now.scores.keys() & was.scores)
        # It may as well be another case, so it is taken for a loss but never for a gain.
        cases[new] = was if fell else now
    return cases


def _with_new_fields(old: Case, new: Case) -> Case:
    if old.scores.keys() == new.scores.keys():
        return old
    gone, came = (sorted(one.scores.keys() - other.scores) for one, other in ((old, new), (new, old)))
    return old._replace(scores={**old.scores, **{now: old.scores[was] for was, now in zip(gone, came, strict=False)}})


def _pairs(before: _Cases, run: _Cases) -> Iterator[tuple[str, str]]:
    """By their outputs, then within their tags, then as they are left: the best that went, the worst that came."""
    gone, came = before.keys() - run, run.keys() - before
    if not (gone and came):
        return
    failing = 1 - pass_rate(before.values())
    for likeness in _LIKENESSES:
        went = _alike(gone, before, likeness)
        for mark, new in _alike(came, run, likeness).items():
            # Of those that can only be new, as many may fail as failed before.
            excused = round(max(len(new) - len(went[mark]), 0) * failing)
            for pair in zip(went[mark][-len(new) :], new[excused:], strict=False):
                gone.remove(pair[0])
                came.remove(pair[1])
                yield pair


def _alike(names: set[str], cases: _Cases, likeness: Callable[[Case], Hashable]) -> dict[Hashable, list[str]]:
    """The names in groups, each worst first."""
    groups = defaultdict(list)
    for name in sorted(names, key=lambda name: (_worth(cases[name]), name)):
        if (mark := likeness(cases[name])) is not None:
            groups[mark].append(name)
    return groups


def _worth(case: Case) -> float:
    return fmean(credit(score) for scores in case.scores.values() for score in scores)
