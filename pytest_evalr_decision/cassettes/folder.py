"""One `cassettes` folder: its files, and the answers that are on their way into them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ..common.errors import BrokenFile
from ..common.files import replace_file, shown_path
from . import cassette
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
    """Not safe across threads by itself: the store holds a lock around it."""

    def __init__(self, path: Path, run: str, *, writable: bool) -> None:
        self.path = path
        self.fresh: set[tuple[str, str]] = set()
        """The file name and id of each answer that this run, in any of its processes, has stored."""
        self._run = run
        self._writable = writable
        self._journal = Journal(path)
        self._pending: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._open: dict[str, Cassette | BrokenFile] = {}
        self._names: list[str] | None = None
        self.catch_up()

    def open(self, name: str) -> Cassette:
        if name not in self._open:
            try:
                opened = self._open[name] = Cassette(self.path / name)
                opened.add(self._pending.get(name, {}).values())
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
        readable = []
        for name in sorted({*self._names, *self._pending}):
            with suppress(BrokenFile):
                readable.append(self.open(name))
        return readable

    def catch_up(self) -> None:
        """Take in what other processes have recorded. A replay does not: it sees what would be committed."""
        if self._writable:
            self._take(self._journal.read_new())
            for name, opened in list(self._open.items()):
                if isinstance(opened, Cassette) and opened.stamp != _stamp(opened.path):
                    del self._open[name]

    def add(self, name: str, line: str, *, fresh: bool) -> None:
        pending = Pending(name, self._run if fresh else "", line)
        try:
            self._take([*self._journal.append(pending), pending])
        except OSError as error:
            raise self._unwritable(error) from None

    def commit(self, remove: Mapping[str, set[str]]) -> None:
        """Fold the journal into the cassettes, and drop the given ids from them.

        Raises:
            BrokenFile: A cassette could not be read or written. The journal stays, for the next run.
        """
        if not (remove or self._journal.has_leftovers()):
            return
        try:
            with self._journal.emptying() as pending:
                added: defaultdict[str, dict[str, str]] = defaultdict(dict, {name: {} for name in remove})
                for name, _, line in pending:
                    added[name][cassette.id_of(line)] = line
                # Files that only gain go first, so that a recording which moves is never in neither.
                for name in sorted(added, key=lambda name: (not added[name], name)):
                    self._rewrite(self.path / name, added[name], remove.get(name, set()))
        except OSError as error:
            raise self._unwritable(error) from None

    def _rewrite(self, path: Path, added: dict[str, str], removed: set[str]) -> None:
        stored = cassette.load(path)
        entries = {name: line for name, line in (stored | added).items() if name not in removed}
        if not entries:
            path.unlink(missing_ok=True)
        elif entries != stored:
            replace_file(path, cassette.dump(entries), scratch=self._journal.scratch)

    def _take(self, pending: Iterable[Pending]) -> None:
        for name, run, line in pending:
            self._pending[name][cassette.id_of(line)] = line
            if run == self._run:
                self.fresh.add((name, cassette.id_of(line)))
            if isinstance(opened := self._open.get(name), Cassette):
                opened.add([line])

    def _unwritable(self, error: OSError) -> BrokenFile:
        return BrokenFile(
            f"Cannot write in {shown_path(self.path)}: {error.strerror or error}. The answers so far are kept: fix "
            "that, then run `pytest --evalr-record`."
        )


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
