"""Finding each thing's counterpart in the other run, in linear time."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

_T = TypeVar("_T")


class Pairing(Generic[_T]):
    """Pairs things by one likeness after another, the surest first. What is alike pairs in its order."""

    def __init__(self, before: Sequence[_T], after: Sequence[_T]) -> None:
        self._before, self._after = dict(enumerate(before)), dict(enumerate(after))
        self._pairs: dict[int, tuple[_T, _T]] = {}

    def by(self, *keys: Callable[[_T], Hashable]) -> "Pairing[_T]":
        """Pair what is left by each key in turn. A key of `None` pairs with nothing."""
        for key in keys:
            waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
            for old, thing in self._before.items():
                waiting[key(thing)].append(old)
            waiting.pop(None, None)
            for new, thing in list(self._after.items()):
                if alike := waiting.get(key(thing)):
                    self._pair(alike.popleft(), new)
        return self

    def by_overlap(self, marks: Callable[[_T], Iterable[Hashable]]) -> "Pairing[_T]":
        """Pair what is left with whatever has most of its marks."""
        holders: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for old, thing in self._before.items():
            for mark in marks(thing):
                holders[mark].append(old)
        for new, thing in list(self._after.items()):
            votes: Counter[int] = Counter()
            for mark in marks(thing):
                while holders[mark] and holders[mark][0] not in self._before:
                    holders[mark].popleft()
                if holders[mark]:
                    votes[holders[mark][0]] += 1
            if votes:
                self._pair(min(votes, key=lambda old: (-votes[old], old)), new)
        return self

    def _pair(self, old: int, new: int) -> None:
        self._pairs[new] = self._before.pop(old), self._after.pop(new)

    @property
    def pairs(self) -> list[tuple[_T, _T]]:
        """In the order of the later run."""
        return [self._pairs[new] for new in sorted(self._pairs)]

    @property
    def removed(self) -> list[_T]:
        return list(self._before.values())

    @property
    def added(self) -> list[_T]:
        return list(self._after.values())
