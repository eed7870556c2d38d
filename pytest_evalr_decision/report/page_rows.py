"""The judgements as the page's script reads them. What many of them share is held once, and referred to by number."""

from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import Any

from ..common.findings import finding
from ..common.records import CheckRecord
from .json_report import strict_json
from .judgements import AGAINST_LABEL
from .result import STATUSES, Call, Judgement, RunResult
from .wording import question

STATUS_NAMES = {status: status for status in STATUSES} | {
    "abstains": "unsure of a labelled row",
    "close": "narrow pass",
}

# The order in which page.js reads them.
_ANSWER = itemgetter("name", "value", "confidence", "bar", "probabilities")


def rows_json(result: RunResult, judgements: Sequence[Judgement], statuses: Sequence[set[str]]) -> str:
    """`statuses` has all that happened to each judgement."""
    numbers: dict[Hashable, int] = {}
    shared: list[Any] = []

    def number(value: Any, key: Hashable = None) -> int:
        if (found := numbers.get(key or value)) is None:
            found = numbers[key or value] = len(shared)
            shared.append(value)
        return found

    def answers(call: Call) -> list[Any]:
        """The other probability of a yes or no follows from its confidence, so few of those differ."""
        return [number(a, a[:4]) if type(a[1]) is bool and len(a[4]) == 2 else a for a in map(_ANSWER, call.answers)]

    def lines(check: CheckRecord) -> list[int]:
        by_label, found = check["by"] == "label", []
        for field in check["fields"]:
            if (key := (by_label, *field.values())) not in numbers:
                status = AGAINST_LABEL[field["outcome"]] if by_label else field["outcome"]
                numbers[key] = number((field["name"], status, finding(field, by_label=by_label)))
            found.append(numbers[key])
        return found

    rows = [
        (
            j.key,
            number((j.judge, j.calls[0].version if j.calls else None, j.status, *sorted(found))),
            number(tuple(j.tests)),
            j.rows,
            bool(j.turns),
            [(number((c.source, c.model, c.fallback, c.cause)), answers(c)) for c in j.calls],
            [(check["by"], check.get("case"), lines(check)) for check in j.checks],
        )
        for j, found in zip(judgements, statuses, strict=True)
    ]
    setups = [
        (judge.name, setup["version"], [(field["name"], question(field)) for field in setup["fields"]])
        for judge in result.judges
        for setup in judge.setups
    ]
    xfailed = result.tests.xfailed if result.tests else []
    return strict_json({"names": STATUS_NAMES, "setups": setups, "xfailed": xfailed, "shared": shared, "rows": rows})
