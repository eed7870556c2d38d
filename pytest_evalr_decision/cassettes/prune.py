"""Which recordings are certainly unused. Without full evidence, the answer is none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..common.errors import BrokenFile
from . import cassette
from .conditions import conditions_of, with_conditions
from .project_source import ProjectSource
from .store import FOLDER, Store, cassette_for


class Evidence(NamedTuple):
    """What a run shows about who needs which recordings."""

    complete: Mapping[Path, bool]
    """For each collected module: whether every one of its tests ran and passed."""
    roots: list[Path]
    """The folders that pytest was told to collect whole."""


class Pruning(NamedTuple):
    changes: dict[Path, dict[str, str | None]]
    """By cassette and id: `None` for a line to delete, or the line less this run's condition."""
    deleted: dict[Path, list[str]]
    """The lines that go."""
    awaited: set[Path]
    """The modules that did not wholly run, and for whose sake something was kept."""
    other_conditions: Counter[str]
    """How many recordings were kept for a run under other switches, by their names."""


def count_unused(store: Store, evidence: Evidence) -> dict[Path, int]:
    """How many recordings of the modules that ran look unused. It is quick, and only a hint."""
    folders = {path.parent for path in store.used}
    counts = {}
    for module, ran in evidence.complete.items():
        if ran and (path := _cassette_of(module)).parent in folders:
            made_under = (
                conditions_of(line) or [""] for _, line in _unused_lines(store, path, store.used.get(path, set()))
            )
            counts[path] = sum(all(map(store.condition.holds, conditions)) for conditions in made_under)
    return {path: count for path, count in sorted(counts.items()) if count}


def plan_pruning(store: Store, evidence: Evidence, *, any_condition: bool) -> Pruning:
    """What may go. The run must have looked up every labelled row of the judges that it built."""
    condition, source = store.condition, store.condition.source
    complete = {_real(module): ran for module, ran in evidence.complete.items()}
    idle = [module for module in {*source.test_modules(), *complete} if not complete.get(module)]
    borrowers = [module for module in idle if _cassette_of(module).exists() or source.may_judge(module)]
    labelling = {module for module in borrowers if source.may_use_labels(module)}
    plan = Pruning({}, {}, set(), Counter())
    for path, used in _cassettes_in_scope(store, evidence):
        if not (unused := list(_unused_lines(store, path, used))):
            continue
        if awaited := _possible_users(path, complete, borrowers, source) | labelling:
            plan.awaited.update(awaited)
            continue
        for entry_id, line in unused:
            under = conditions_of(line)
            others = [] if any_condition else [other for other in under if not condition.is_same(other)]
            if others or (source.switches and not under and not any_condition):
                plan.other_conditions[_differences(others, condition.text, source)] += 1
                if others != under:
                    plan.changes.setdefault(path, {})[entry_id] = with_conditions(line, others)
            else:
                plan.changes.setdefault(path, {})[entry_id] = None
                plan.deleted.setdefault(path, []).append(line)
    return plan


def _cassettes_in_scope(store: Store, evidence: Evidence) -> list[tuple[Path, set[str]]]:
    """Each cassette once, however its path was spelt, with the ids that were used."""
    paths = [*store.used, *map(_cassette_of, evidence.complete)]
    for root in evidence.roots:
        for folder, names in store.condition.source.folders(root):
            paths += [folder / name for name in names if folder.name == FOLDER and name.endswith(cassette.SUFFIX)]
    spellings = defaultdict(list)
    for path in paths:
        spellings[_real(path)].append(path)
    return [(same[0], {i for p in same for i in store.used.get(p, ())}) for _, same in sorted(spellings.items())]


def _possible_users(path: Path, complete: dict[Path, bool], borrowers: list[Path], source: ProjectSource) -> set[Path]:
    """A test finds recordings in any cassette of its folder."""
    home = path.parent.parent.resolve()
    users = {module for module in borrowers if module.parent == home}
    for owner in home.iterdir():
        if owner.stem == path.stem and owner.is_file() and not (complete.get(owner) or _is_data_of(owner, complete)):
            # The fixtures of a conftest or a helper serve any test. A test file, of any kind, must itself have run.
            is_helper = owner not in complete and source.has_only_fixtures(owner)
            users.update(borrowers if is_helper else [owner])
    return users


def _unused_lines(store: Store, path: Path, used: set[str]) -> Iterator[tuple[str, str]]:
    with suppress(BrokenFile):
        if cassette.is_ours(path):
            entries = store.folder(path.parent).open(path.name).entries
            yield from ((name, entries[name]) for name in sorted(entries.keys() - used))


def _is_data_of(file: Path, complete: dict[Path, bool]) -> bool:
    """`test_bot.json` beside `test_bot.py`."""
    return file not in complete and file.with_suffix(".py") in complete


def _real(file: Path) -> Path:
    return file.parent.resolve() / file.name


def _differences(others: list[str], own: str, source: ProjectSource) -> str:
    names = {setting.partition("=")[0] for other in others for setting in {*other.split()} ^ {*own.split()}}
    return ", ".join(sorted(names or source.switches)[:5])


def _cassette_of(module: Path) -> Path:
    return cassette_for(module, module.stem).path
