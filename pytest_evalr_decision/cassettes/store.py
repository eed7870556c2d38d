"""All the cassettes that one process touches: finding a recording, adding one, and knowing which were used."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from ..common.errors import BrokenFile
from . import cassette
from .folder import Cassette, Folder

Mode: TypeAlias = Literal["replay", "record", "rerecord", "live"]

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

    def __init__(self, mode: Mode, run: str, *, writable: bool, sends: bool = False) -> None:
        self.mode = mode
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
                folder = self._folders.get(path) or Folder(path, self._run, writable=self.writable)
                self._folders[path] = folder
        return folder

    def exact(self, place: CassettePath, entry_id: str) -> Found | None:
        """The recording with this id in the place's own cassette."""
        with self._lock:
            own = self.folder(place.folder).open(place.name)
            line = own.entries.get(entry_id)
        return None if line is None else Found(own, line)

    def search(self, place: CassettePath, keys: Sequence[str], wanted: Callable[[Found], bool]) -> Found | None:
        """The first wanted recording under any of the keys, in the place's own cassette or one near it."""
        with self._lock:
            for near in self.cassettes(place):
                for key in keys:
                    for entry_id in near.ids_for(key):
                        if wanted(found := Found(near, near.entries[entry_id])):
                            return found
        return None

    def cassettes(self, place: CassettePath) -> Iterator[Cassette]:
        """The place's own cassette, then the others in reach."""
        own = self.folder(place.folder).open(place.name)
        yield own
        for path in dict.fromkeys([place.folder, *place.elsewhere]):
            yield from (near for near in self.folder(path).cassettes() if near is not own)

    def lines(self, place: CassettePath) -> list[str]:
        """Every recording in reach."""
        with self._lock:
            return [line for near in self.cassettes(place) for line in near.entries.values()]

    def is_fresh(self, found: Found) -> bool:
        """Whether this run recorded it."""
        path = found.cassette.path
        return (path.name, cassette.id_of(found.line)) in self.folder(path.parent).fresh

    def use(self, place: CassettePath, found: Found) -> None:
        """Note that a recording was needed. One found in another cassette is copied home, if this run writes."""
        home = str(found.cassette.path) == str(place.path)  # Far quicker than comparing paths.
        if not home and self.writable:
            self.add(place, found.line, fresh=self.is_fresh(found))
            return
        self.used[found.cassette.path].add(cassette.id_of(found.line))
        if not home:
            self.borrowed.add(found.cassette.path)

    def add(self, place: CassettePath, line: str, *, fresh: bool = True) -> None:
        with self._lock:
            if not self.writable:
                return  # The run has ended, and an answer that was in flight came too late.
            self.folder(place.folder).add(place.name, line, fresh=fresh)
            self.used[place.path].add(cassette.id_of(line))
            if self._outbox is not None:
                self._outbox.append((place.path, line))

    def catch_up(self, place: CassettePath) -> None:
        with self._lock:
            self.folder(place.folder).catch_up()

    def take_outbox(self) -> list[tuple[Path, str]]:
        """What was recorded since the last call, for a worker whose controller has another checkout."""
        with self._lock:
            taken = self._outbox or []
            if taken:
                self._outbox = []
        return taken

    def commit(self, remove: Mapping[Path, set[str]]) -> list[BrokenFile]:
        """Write the cassettes, less the given ids, and stop writing. Returns what went wrong."""
        errors = []
        with self._lock:
            if self.writable:
                for path in sorted({*self._folders, *(file.parent for file in remove)}):
                    try:
                        self.folder(path).commit(
                            {file.name: ids for file, ids in remove.items() if file.parent == path}
                        )
                    except BrokenFile as error:
                        errors.append(error)
            self.writable = False
        return errors
