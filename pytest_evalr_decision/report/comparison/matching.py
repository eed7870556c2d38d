"""Which gate, labelled row or assertion of one run is which of the other. Tests and judges may have been renamed."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from .cases import JudgedCase, JudgedGate, RunCases, gate_side, judgements_of
from .pairing import Pairing


class Match(NamedTuple):
    """A gate in both runs, or in one. A case that is in both has one name."""

    before: JudgedGate | None
    after: JudgedGate | None


def matches(before: RunCases, after: RunCases) -> Iterator[Match]:
    """Every gate, and each judge's assertions."""
    gates = Pairing(list(before.gates()), list(after.gates()))
    gates.by(
        lambda gate: (gate.kind, gate.side["test"], gate.side["judge"], _shape(gate), frozenset(_requests(gate))),
        lambda gate: (gate.kind, gate.side["test"], gate.side["judge"], _shape(gate)),
        lambda gate: (gate.kind, gate.side["test"], _shape(gate)),
        lambda gate: (gate.kind, gate.side["test"], gate.side["judge"], _fields(gate.cases)),
        lambda gate: (gate.kind, gate.side["test"], gate.side["judge"]),
        lambda gate: (gate.kind, _without_folder(gate.side["test"] or "")),
    ).by_overlap(_marks)
    for old, new in gates.pairs:
        yield Match(_same_rows(old, new) if new.kind == "agreement" else _same_cases(old, new), new)
    yield from (Match(None, gate) for gate in gates.added)
    yield from (Match(gate, None) for gate in gates.removed)
    yield from _assertions(before.assertions(), after.assertions())


def _fields(cases: Sequence[JudgedCase]) -> frozenset[str]:
    return frozenset(field for each in cases for field in each.case.scores)


def _shape(gate: JudgedGate) -> Hashable:
    return frozenset(each.name for each in gate.cases), _fields(gate.cases)


def _marks(gate: JudgedGate) -> set[Hashable]:
    """Case ids alone are no sign of the same gate: many count from 0."""
    if gate.kind == "agreement":
        return {mark for row in gate.cases for mark in (row.text, row.values) if mark}
    named = {
        (c.name, field, mark) for c in gate.cases for field in c.case.scores for mark in (c.text, c.request) if mark
    }
    return named | {(field, request) for request, c in _requests(gate).items() for field in c.case.scores}


def _requests(gate: JudgedGate) -> dict[str, JudgedCase]:
    """The requests that only one case has. One that several have, such as a system prompt, tells none apart."""
    asked = [(each.request, each) for each in gate.cases]
    counts = Counter(request for request, _ in asked)
    return {request: each for request, each in asked if request and counts[request] == 1}


def _without_folder(test: str) -> str:
    """A test's id starts at pytest's root, which depends on how it was run."""
    file, _, name = test.partition("::")
    return f"{file.rpartition('/')[2]}::{name}"


def _same_cases(old: JudgedGate, new: JudgedGate) -> JudgedGate:
    """The earlier gate, with each case that has gone under the name of a new one that has its request."""
    was, now = ({each.name for each in gate.cases} for gate in (old, new))
    if was <= now or now <= was:
        return old
    added = {request: each.name for request, each in _requests(new).items() if each.name not in was}
    names = {c.name: added[request] for request, c in _requests(old).items() if c.name not in now and request in added}
    return old._replace(cases=[each._replace(name=names.get(each.name, each.name)) for each in old.cases])


def _same_rows(old: JudgedGate, new: JudgedGate) -> JudgedGate:
    """The earlier gate, with its rows under the later one's names. A row is its input, wherever it is in the file."""
    rows = Pairing(old.cases, new.cases).by(
        lambda row: (row.name, row.text), lambda row: row.text, lambda row: row.values
    )
    taken = {row.name for row in new.cases}
    cases = [was._replace(name=now.name) for was, now in rows.pairs]
    cases += [row._replace(name=row.name + " (as it was)" * (row.name in taken)) for row in rows.removed]
    if len(was := _fields(old.cases)) == len(now := _fields(new.cases)) == 1 and was != now:
        # A new wording of the one question may come with a new name.
        cases = [_with_field(row, *now) for row in cases]
    return old._replace(cases=cases)


def _with_field(row: JudgedCase, name: str) -> JudgedCase:
    outputs = [output._replace(fields=[field | {"name": name} for field in output.fields]) for output in row.outputs]
    return row._replace(case=row.case._replace(scores={name: next(iter(row.case.scores.values()))}), outputs=outputs)


def _assertions(before: Sequence[JudgedCase], after: Sequence[JudgedCase]) -> Iterator[Match]:
    found = Pairing(before, after).by(
        lambda each: (each.name, _expected(each), each.text),
        lambda each: each.request and (each.name, _expected(each), each.request),
        # A report of the first release has neither the input's fields nor the assertions' order.
        lambda each: (each.name, _expected(each), (each.text or "").partition("\n\n")[0]),
        lambda each: (each.name, _expected(each)),
        lambda each: (each.name, frozenset(each.case.scores)),
        lambda each: (_without_folder(each.name), _expected(each)),
        # A parameter's text is in the test's id.
        lambda each: each.request and (each.name.partition("[")[0], _expected(each), each.request),
        lambda each: (_expected(each), each.text),
    )
    found.by_overlap(lambda each: [(each.name, field) for field in each.case.scores])
    renamed = {_judge(old): _judge(new) for old, new in found.pairs} | {_judge(new): _judge(new) for new in after}
    sides: defaultdict[str, tuple[list[JudgedCase], list[JudgedCase]]] = defaultdict(lambda: ([], []))
    seen: Counter[str] = Counter()
    for pair in [*found.pairs, *((None, new) for new in found.added), *((old, None) for old in found.removed)]:
        latest = pair[1] or pair[0]
        assert latest is not None
        seen[latest.name] += 1
        name = latest.name + f" ({seen[latest.name]})" * (seen[latest.name] > 1)
        for side, each in zip(sides[renamed.get(_judge(latest), _judge(latest))], pair, strict=True):
            side += [each._replace(name=name)] if each else []
    for _, (old_cases, new_cases) in sorted(sides.items()):
        yield Match(_as_gate(old_cases), _as_gate(new_cases))


def _expected(assertion: JudgedCase) -> Hashable:
    return frozenset((field["name"], field["expected"]) for field in assertion.outputs[0].fields)


def _judge(assertion: JudgedCase) -> str:
    return assertion.check["judge"] if assertion.check else ""


def _as_gate(assertions: Sequence[JudgedCase]) -> JudgedGate | None:
    if not assertions:
        return None
    judges = ", ".join(sorted(set(map(_judge, assertions))))
    passed = all(all(each.case.passes) for each in assertions)
    side = gate_side(judges, judgements_of(assertions), len(assertions), passed=passed)
    return JudgedGate("assertions", side, assertions)
