"""The numbers behind the plots, from a field's rows of `[label, answer, confidence, probability of yes]`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

Rows = Sequence[Sequence[Any]]


class Cut(NamedTuple):
    """What keeping the rows at or above a bar gives."""

    bar: float
    coverage: float
    agreement: float


class Bin(NamedTuple):
    confidence: float
    agreement: float
    rows: int


class Confusion(NamedTuple):
    names: list[str]
    counts: dict[tuple[str, str], int]
    totals: Counter[str]
    """Rows by label."""

    @property
    def mistakes(self) -> list[tuple[str, str, int]]:
        """`(label, answer, rows)`, commonest first."""
        wrong = [(label, answer, count) for (label, answer), count in self.counts.items() if label != answer]
        return sorted(wrong, key=lambda mistake: (-mistake[2], mistake))


def shown(value: object) -> str:
    """A label or an answer as the page names it."""
    if isinstance(value, list | tuple):
        return ", ".join(sorted(map(shown, value))) or "(none)"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def agrees(row: Sequence[Any]) -> bool:
    return bool(row[0] == row[1] or (isinstance(row[0], list) and shown(row[0]) == shown(row[1])))


def cuts(rows: Rows, labelled: int) -> list[Cut]:
    """One for each confidence that occurs, highest first. An answer that has no confidence is kept at any bar."""
    tallies: defaultdict[float, list[bool]] = defaultdict(list)
    for row in rows:
        tallies[1.0 if row[2] is None else row[2]].append(agrees(row))
    points, kept, right = [], 0, 0
    for bar, results in sorted(tallies.items(), reverse=True):
        kept, right = kept + len(results), right + sum(results)
        points.append(Cut(bar, kept / labelled, right / kept))
    return points


def reliability(rows: Rows, count: int = 10) -> list[Bin]:
    """Mean confidence and agreement in equal bins of confidence, less the empty ones."""
    bins: defaultdict[int, list[Sequence[Any]]] = defaultdict(list)
    for row in rows:
        if row[2] is not None:
            bins[min(int(row[2] * count), count - 1)].append(row)
    return [
        Bin(math.fsum(row[2] for row in held) / len(held), sum(map(agrees, held)) / len(held), len(held))
        for _, held in sorted(bins.items())
    ]


def histogram(probabilities: Iterable[float], count: int = 20) -> list[int]:
    tally = Counter(min(int(probability * count + 1e-9), count - 1) for probability in probabilities)
    return [tally[index] for index in range(count)]


def by_label(rows: Rows) -> list[tuple[str, list[tuple[float, bool]]]]:
    """Each label's `(confidence, agrees)` pairs, the label with the most disagreements first."""
    groups: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    for row in rows:
        if row[2] is not None:
            groups[shown(row[0])].append((row[2], agrees(row)))
    return sorted(groups.items(), key=lambda group: (-sum(not right for _, right in group[1]), group[0]))


def confusion(cells: Rows, options: Sequence[object]) -> Confusion:
    """The table of `[label, answer, count]` cells, over the values that occur, in the order of the field's options."""
    counts: Counter[tuple[str, str]] = Counter()
    totals: Counter[str] = Counter()
    for label, answer, count in cells:
        counts[shown(label), shown(answer)] += count
        totals[shown(label)] += count
    order = {shown(option): index for index, option in enumerate(options)}
    names = sorted({name for pair in counts for name in pair}, key=lambda name: (order.get(name, len(order)), name))
    return Confusion(names, dict(counts), totals)
