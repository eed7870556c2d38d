"""One `cassettes` folder: its files, and the answers that are on their way into them."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from ..common.errors import BrokenFile
from ..common.files import replace_file, shown_path
from ..common.text import digest
from . import cassette
from .fit_notes import note_lines, noted_fits
from .journal import Journal, Pending


class Cassette:
    """A cassette in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp = _stamp(path)
        self.entries = cassette.load(path)
        self._by_key: dict[str, list[str]] | None = None

    def ids_for(self, key: str) -> list[str]:
        """The recordings of these questions and this state, by any model."""
        if self._by_key is None:
            self._by_key = {}
            self.add(list(self.entries.values()))
        return self._by_key.get(key, [])

    def add(self, lines: Iterable[str]) -> None:
        for line in lines:
            name = cassette.id_of(line)
            self.entries[name] = line
            if self._by_key is not None:
                for key in cassette.keys_of(line):
                    self._by_key[key] = sorted({name, *self._by_key.get(key, ())})


class Folder:
    """Not safe across threads by itself: the store holds a lock around it.

    Args:
        path: The folder.
        run: The same in all the run's processes.
        writable: Whether the run may change cassettes.
        resumes: Whether it takes in what a killed run had recorded, and leaves its own answers for the next.
    """

    def __init__(self, path: Path, run: str, *, writable: bool, resumes: bool) -> None:
        self.path = path
        self.fresh: set[tuple[str, str]] = set()
        """The file name and id of each answer that this run, in any of its processes, has stored."""
        self._run = run
        self._writable = writable
        self._resumes = resumes
        self._home = self._journal = Journal(path)
        if writable and not resumes:
            self._journal = Journal(Path(tempfile.gettempdir(), f"pytest-evalr-{run}-{digest(str(path))}"))
        self._checked = False
        self._pending: defaultdict[str, list[Pending]] = defaultdict(list)
        self._open: dict[str, Cassette | BrokenFile] = {}
        self._names: list[str] | None = None
        self._holders: defaultdict[str, set[str]] | None = None
        self.catch_up()

    def open(self, name: str) -> Cassette:
        if name not in self._open:
            try:
                opened = self._open[name] = Cassette(self.path / name)
                self._apply(self._pending.get(name, ()), opened)
            except BrokenFile as error:
                self._open[name] = error
        found = self._open[name]
        if isinstance(found, BrokenFile):
            raise BrokenFile(str(found))
        return found

    def cassettes(self) -> list[Cassette]:
        """Every cassette of ours here that can be read."""
        if self._names is None:
            self._names = [path.name for path in self.path.glob(f"*{cassette.SUFFIX}") if cassette.is_ours(path)]
        return self._readable({*self._names, *self._pending})

    def holding(self, keys: Iterable[str]) -> list[Cassette]:
        """The cassettes that have a recording under any of the keys."""
        if self._holders is None:
            self._holders = defaultdict(set)
            for each in self.cassettes():
                self._index(each.path.name, each.entries.values())
        return self._readable({name for key in keys for name in self._holders.get(key, ())})

    def _readable(self, names: Iterable[str]) -> list[Cassette]:
        readable = []
        for name in sorted(names):
            with suppress(BrokenFile):
                readable.append(self.open(name))
        return readable

    def _index(self, name: str, lines: Iterable[str]) -> None:
        if self._holders is not None:
            for line in lines:
                for key in cassette.keys_of(line):
                    self._holders[key].add(name)

    def catch_up(self) -> None:
        """Take in what other processes have recorded. A replay does not: it sees what would be committed."""
        if self._writable:
            self._take(self._journal.read_new())
            for name, opened in list(self._open.items()):
                if isinstance(opened, Cassette) and opened.stamp != _stamp(opened.path):
                    del self._open[name]
                    self._holders = None

    def check_writable(self) -> None:
        """Raise `BrokenFile` if no cassette could be written here."""
        if not self._checked:
            try:
                existing = next(folder for folder in (self.path, *self.path.parents) if folder.exists())
                tempfile.TemporaryFile(dir=existing).close()
            except OSError as error:
                raise self._unwritable(error, "Nothing was asked") from None
            self._checked = True

    def add(self, name: str, line: str, *, fresh: bool) -> None:
        pending = Pending(name, self._run if fresh else "", line)
        try:
            if not self._resumes:
                self._journal.folder.mkdir(0o700, exist_ok=True)
            self._take([*self._journal.append(pending), pending])
        except OSError as error:
            raise self._unwritable(error) from None

    def commit(self, changes: Mapping[str, Mapping[str, str | None]]) -> None:
        """Fold the journal into the cassettes. `changes` gives, by file and id, a new line or `None` to drop it.

        Raises:
            BrokenFile: A cassette could not be read or written. The journal stays.
        """
        if not (changes or self._journal.has_leftovers()):
            return
        try:
            with nullcontext() if self._resumes else self._home.locked(), self._journal.emptying() as journal:
                added: defaultdict[str, list[Pending]] = defaultdict(list, {name: [] for name in changes})
                for pending in journal:
                    added[pending.cassette].append(pending)
                # Files that only gain go first, so that a recording which moves is never in neither.
                for name in sorted(added, key=lambda name: (not added[name], name)):
                    self._rewrite(Cassette(self.path / name), added[name], changes.get(name, {}))
        except OSError as error:
            raise self._unwritable(error) from None
        if not self._resumes:
            with suppress(OSError):
                self._journal.folder.rmdir()

    def _rewrite(self, stored: Cassette, added: list[Pending], changes: Mapping[str, str | None]) -> None:
        before = dict(stored.entries)
        self._apply(added, stored)
        entries = {name: line for name, line in {**stored.entries, **changes}.items() if line}
        if not entries:
            stored.path.unlink(missing_ok=True)
        elif entries != before:
            data = cassette.dump(entries, note_lines(noted_fits(stored.path)))
            replace_file(stored.path, data, scratch=self._home.scratch)

    def _take(self, journal: Iterable[Pending]) -> None:
        for pending in journal:
            self._pending[pending.cassette].append(pending)
            self._index(pending.cassette, [pending.line])
            if pending.run == self._run:
                self.fresh.add((pending.cassette, cassette.id_of(pending.line)))
            if isinstance(opened := self._open.get(pending.cassette), Cassette):
                self._apply([pending], opened)

    def _apply(self, journal: Iterable[Pending], opened: Cassette) -> None:
        """Only this run's own answers replace one that is there."""
        for _, run, line in journal:
            there = opened.entries.get(cassette.id_of(line))
            if there is None or run == self._run or cassette.is_conflict(there):
                opened.add([line])

    def _unwritable(self, error: OSError, outcome: str | None = None) -> BrokenFile:
        outcome = outcome or ("The answers so far are kept" if self._resumes else "The old answers are kept")
        return BrokenFile(
            f"Cannot write in {shown_path(self.path)}: {error.strerror or error}. {outcome}: fix that, then run again."
        )


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
