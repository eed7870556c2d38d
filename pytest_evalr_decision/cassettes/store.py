"""All the cassettes that one process touches: finding a recording, adding one, and knowing which were used."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..common.defaults import Mode
from ..common.errors import BrokenFile
from . import cassette
from .conditions import Condition, conditions_of, with_conditions
from .folder import Cassette, Folder

FOLDER = "cassettes"


class CassettePath(NamedTuple):
    """Where recordings belong, and where else they may be found."""

    folder: Path
    name: str
    path: Path
    elsewhere: tuple[Path, ...]
    """Folders to search after the cassette's own."""


def cassette_at(path: Path, elsewhere: tuple[Path, ...] = ()) -> CassettePath:
    return CassettePath(path.parent, path.name, path, elsewhere)


def cassette_for(file: Path, stem: str, elsewhere: tuple[Path, ...] = ()) -> CassettePath:
    """The cassette of that name in the `cassettes` folder beside a test module or a labels file."""
    return cassette_at(file.parent / FOLDER / f"{stem}{cassette.SUFFIX}", elsewhere)


class Found(NamedTuple):
    cassette: Cassette
    line: str


class Store:
    """Safe to use from any thread."""

    def __init__(self, mode: Mode, run: str, condition: Condition, *, writable: bool, sends: bool = False) -> None:
        self.mode = mode
        self.condition = condition
        self.writable = writable
        self.used: defaultdict[Path, set[str]] = defaultdict(set)
        self.borrowed: set[Path] = set()
        """Cassettes that were replayed from in place of another."""
        self._run = run
        self._outbox: list[tuple[Path, str]] | None = [] if sends else None
        self._folders: dict[Path, Folder] = {}
        self._lock = threading.RLock()

    def folder(self, path: Path) -> Folder:
        if (folder := self._folders.get(path)) is None:
            with self._lock:
                resumes = self.mode == "record"
                folder = self._folders.get(path) or Folder(path, self._run, writable=self.writable, resumes=resumes)
                self._folders[path] = folder
        return folder

    def exact(self, home: CassettePath, entry_id: str) -> Found | None:
        """The recording with this id in the home cassette.

        Raises:
            BrokenFile: The cassette is damaged, or a replay has met a conflict. Other runs ask again for that one.
        """
        with self._lock:
            own = self.folder(home.folder).open(home.name)
            line = own.entries.get(entry_id)
        return None if line is None else self._unless_conflict(Found(own, line))

    def search(self, home: CassettePath, keys: Sequence[str], wanted: Callable[[Found], bool]) -> Found | None:
        """The first wanted recording under any of the keys, in the home cassette or one near it."""
        with self._lock:
            for near in self.cassettes(home, keys):
                for key in keys:
                    for entry_id in near.ids_for(key):
                        entry = near.entries[entry_id]
                        if any(wanted(Found(near, line)) for line in entry.split("\n")):
                            return self._unless_conflict(Found(near, entry))
        return None

    def _unless_conflict(self, found: Found) -> Found | None:
        if not cassette.is_conflict(found.line):
            return found
        if self.mode != "replay":
            return None
        fault = f"has different answers under one id, {cassette.id_of(found.line)[:8]}, as a merge leaves them"
        raise cassette.broken(found.cassette.path, fault, "Run `pytest --evalr-record` to ask again.")

    def cassettes(self, home: CassettePath, keys: Sequence[str] | None = None) -> Iterator[Cassette]:
        """The home cassette, then the others in reach: all, or those that hold one of the keys."""
        own = self.folder(home.folder).open(home.name)
        yield own
        for path in dict.fromkeys([home.folder, *home.elsewhere]):
            others = self.folder(path).cassettes() if keys is None else self.folder(path).holding(keys)
            yield from (near for near in others if near is not own)

    def lines(self, home: CassettePath) -> list[str]:
        """Every recording in reach."""
        with self._lock:
            return [line for near in self.cassettes(home) for e in near.entries.values() for line in e.split("\n")]

    def is_fresh(self, found: Found) -> bool:
        """Whether this run recorded it."""
        path = found.cassette.path
        return (path.name, cassette.id_of(found.line)) in self.folder(path.parent).fresh

    def use(self, home: CassettePath, found: Found) -> None:
        """Note that a recording was needed. One found in another cassette is copied home, if this run writes."""
        is_home = str(found.cassette.path) == str(home.path)  # Far quicker than comparing paths.
        if not is_home and self.writable:
            self.add(home, found.line, fresh=self.is_fresh(found))
            return
        self.used[found.cassette.path].add(cassette.id_of(found.line))
        if not is_home:
            self.borrowed.add(found.cassette.path)

    def check_writable(self, home: CassettePath) -> None:
        """Raise `BrokenFile`, before anything is asked, if the answer could not be stored."""
        if self.writable:
            self.folder(home.folder).check_writable()

    def add(self, home: CassettePath, line: str, *, fresh: bool = True) -> None:
        with self._lock:
            if not self.writable:
                return  # The run has ended, and an answer that was in flight came too late.
            folder = self.folder(home.folder)
            if fresh and not conditions_of(line):
                replaced = folder.open(home.name).entries.get(cassette.id_of(line), "").split("\n")
                line = with_conditions(line, [self.condition.text, *(c for r in replaced for c in conditions_of(r))])
            folder.add(home.name, line, fresh=fresh)
            self.used[home.path].add(cassette.id_of(line))
            if self._outbox is not None:
                self._outbox.append((home.path, line))

    def catch_up(self, home: CassettePath) -> None:
        with self._lock:
            self.folder(home.folder).catch_up()

    def take_outbox(self) -> list[tuple[Path, str]]:
        """What was recorded since the last call, for a worker whose controller has another checkout."""
        with self._lock:
            taken = self._outbox or []
            if taken:
                self._outbox = []
        return taken

    def commit(self, changes: Mapping[Path, Mapping[str, str | None]]) -> list[BrokenFile]:
        """Write the cassettes, with the given lines replaced or dropped, and stop writing. Returns what went wrong."""
        errors = []
        with self._lock:
            for path in sorted({*self._folders, *(file.parent for file in changes)}) if self.writable else ():
                folder = self.folder(path)
                try:
                    by_name = self._lines_also_used_now(folder)
                    for file in (file for file in changes if file.parent == path):
                        by_name[file.name] = {**by_name.get(file.name, {}), **changes[file]}
                    folder.commit(by_name)
                except BrokenFile as error:
                    errors.append(error)
            self.writable = False
        return errors

    def _lines_also_used_now(self, folder: Folder) -> dict[str, dict[str, str | None]]:
        """In a cassette that this run added to, the lines that it shares with other conditions gain its own."""
        changes: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
        for name in {name for name, _ in folder.fresh}:
            entries = folder.open(name).entries
            for entry_id in self.used[folder.path / name] & entries.keys():
                under = conditions_of(entries[entry_id])
                if under and self.condition.text not in under:
                    changes[name][entry_id] = with_conditions(entries[entry_id], [*under, self.condition.text])
        return dict(changes)
