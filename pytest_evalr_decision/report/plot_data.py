"""The numbers behind the plots, from a field's labelled rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from ..common.records import FieldResult


class Row(NamedTuple):
    """A labelled row that the judge answered, sure or not."""

    label: Any
    answer: Any
    confidence: float | None
    probability_of_yes: float | None

    @property
    def agrees(self) -> bool:
        """Several options agree in any order."""
        return self.label == self.answer or (isinstance(self.label, list) and shown(self.label) == shown(self.answer))


class Cut(NamedTuple):
    """What keeping the rows at or above a threshold gives."""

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
        wrong = sorted((-count, label, answer) for (label, answer), count in self.counts.items() if label != answer)
        return [(label, answer, -count) for count, label, answer in wrong]


def shown(value: object) -> str:
    """A label or an answer as the page names it."""
    if isinstance(value, list | tuple):
        return ", ".join(sorted(map(shown, value))) or "(none)"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def rows_of(field: FieldResult) -> list[Row]:
    return [Row(*row) for row in field.get("rows", ())]


def cuts(rows: Iterable[Row], labelled: int) -> list[Cut]:
    """One for each confidence that occurs, highest first. An answer that has no confidence is kept at any threshold."""
    tallies: defaultdict[float, list[bool]] = defaultdict(list)
    for row in rows:
        tallies[1.0 if row.confidence is None else row.confidence].append(row.agrees)
    points, kept, right = [], 0, 0
    for bar, results in sorted(tallies.items(), reverse=True):
        kept, right = kept + len(results), right + sum(results)
        points.append(Cut(bar, kept / labelled, right / kept))
    return points


def reliability(rows: Iterable[Row], count: int = 10) -> list[Bin]:
    """Mean confidence and agreement in equal bins of confidence, less the empty ones."""
    bins: defaultdict[int, list[tuple[float, bool]]] = defaultdict(list)
    for row in rows:
        if row.confidence is not None:
            bins[min(int(row.confidence * count), count - 1)].append((row.confidence, row.agrees))
    return [
        Bin(fmean(confidence for confidence, _ in held), fmean(right for _, right in held), len(held))
        for _, held in sorted(bins.items())
    ]


def histogram(probabilities: Iterable[float], count: int = 20) -> list[int]:
    tally = Counter(min(int(probability * count + 1e-9), count - 1) for probability in probabilities)
    return [tally[index] for index in range(count)]


def by_label(rows: Iterable[Row]) -> list[tuple[str, list[tuple[float, bool]]]]:
    """Each label's `(confidence, agrees)` pairs, the label with the most disagreements first."""
    groups: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    for row in rows:
        if row.confidence is not None:
            groups[shown(row.label)].append((row.confidence, row.agrees))
    mistakes = {label: sum(not right for _, right in pairs) for label, pairs in groups.items()}
    return [(label, groups[label]) for label in sorted(groups, key=lambda label: (-mistakes[label], label))]


def confusion(cells: Iterable[Sequence[Any]], options: Sequence[object]) -> Confusion:
    """The table of `[label, answer, count]` cells, over the values that occur, in the order of the field's options."""
    counts: Counter[tuple[str, str]] = Counter()
    totals: Counter[str] = Counter()
    for label, answer, count in cells:
        counts[shown(label), shown(answer)] += count
        totals[shown(label)] += count
    order = {shown(option): index for index, option in enumerate(options)}
    names = sorted({name for pair in counts for name in pair}, key=lambda name: (order.get(name, len(order)), name))
    return Confusion(names, dict(counts), totals)
