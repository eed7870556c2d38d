"""Which recordings are certainly unused. Without full evidence, the answer is none."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from ..common.errors import BrokenFile
from . import cassette
from .store import FOLDER, Store, cassette_for


class Evidence(NamedTuple):
    """What a run shows about who needs which recordings."""

    complete: Mapping[Path, bool]
    """For each collected module's cassette: whether every one of the module's tests ran and passed."""
    roots: list[Path]
    """The folders that pytest was told to collect whole."""
    everything: bool
    """Whether those are the project's own default, so that no test lies outside them."""
    test_files: list[str]
    skipped_folders: list[str]
    """pytest's `python_files` and `norecursedirs`."""


def unused_recordings(store: Store, evidence: Evidence, *, thorough: bool) -> dict[Path, set[str]]:
    """The unused ids of each cassette that the evidence covers.

    Args:
        store: Reads the cassettes.
        evidence: What the run shows.
        thorough: The run has looked up every labelled row, and the roots are to be searched for cassettes. Otherwise
            only modules' cassettes count, in the folders that the run used.
    """
    folders = {path.parent for path in store.used}
    whole = False
    if thorough:
        listing = list(_walk(evidence))
        folders |= {path.parent for path in evidence.complete}
        folders |= {folder for folder, _ in listing if folder.name == FOLDER}
        whole = all(evidence.complete.values()) and all(_all_ran(folder, names, evidence) for folder, names in listing)
    unused = {}
    for folder in sorted(folders):
        borrowing = folder.parent.is_dir() and _may_borrow(folder.parent, evidence)
        for path in sorted(folder.glob(f"*{cassette.SUFFIX}")):
            if _is_covered(
                path, evidence, whole=whole and (evidence.everything or path in store.used), borrowing=borrowing
            ) and cassette.is_ours(path):
                with suppress(BrokenFile):
                    ids = store.folder(folder).open(path.name).entries.keys() - store.used.get(path, set())
                    if ids:
                        unused[path] = ids
    return unused


def _is_covered(path: Path, evidence: Evidence, *, whole: bool, borrowing: bool) -> bool:
    if path in evidence.complete:
        return evidence.complete[path] and not borrowing
    home = path.parent.parent
    if not any(home.is_relative_to(root) for root in evidence.roots):
        return False
    if _matches(f"{path.stem}.py", evidence.test_files) and "." not in path.stem:
        # The module is gone, or was not collected. A renamed one may still need these, so its neighbours must all run.
        return _all_ran(home, [file.name for file in home.iterdir()], evidence)
    # Labels and shared fixtures can be used from anywhere.
    return whole


def _may_borrow(folder: Path, evidence: Evidence) -> bool:
    """Whether a module here speaks of a judge, has no cassette, and did not run: tests may have been moved to it."""
    for module in _modules(folder, [file.name for file in folder.iterdir()], evidence):
        own = cassette_for(module, module.stem).path
        if not (evidence.complete.get(own) or own.exists()) and b"judge" in module.read_bytes():
            return True
    return False


def _modules(folder: Path, names: list[str], evidence: Evidence) -> list[Path]:
    return [folder / name for name in names if name.endswith(".py") and _matches(name, evidence.test_files)]


def _all_ran(folder: Path, names: list[str], evidence: Evidence) -> bool:
    return all(
        evidence.complete.get(cassette_for(module, module.stem).path) for module in _modules(folder, names, evidence)
    )


def _walk(evidence: Evidence) -> Iterator[tuple[Path, list[str]]]:
    for root in evidence.roots:
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = [
                name
                for name in subfolders
                if not _matches(name, evidence.skipped_folders) and not Path(folder, name, "pyvenv.cfg").exists()
            ]
            yield Path(folder), names


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern.rpartition("/")[2]) for pattern in patterns)
