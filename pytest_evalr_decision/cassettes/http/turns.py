"""Numbering the repeats of a request."""

import heapq
import threading
from collections import Counter


class Turns:
    """A request that fails gives its number back, for the retry to take. Safe to use from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken: Counter[str] = Counter()
        self._given_back: dict[str, list[int]] = {}

    def take(self, key: str) -> int:
        with self._lock:
            if free := self._given_back.get(key):
                return heapq.heappop(free)
            self._taken[key] += 1
            return self._taken[key] - 1

    def give_back(self, key: str, turn: int) -> None:
        with self._lock:
            heapq.heappush(self._given_back.setdefault(key, []), turn)
