"""The answers of a run in progress: appended here one by one, and folded into the cassettes when the run ends.

So a kill loses only what was in flight, the bytes written grow with the answers and not with their square, and any
number of processes can record into one folder. Writers hold the folder's lock. Readers take only whole lines.

Only `--evalr-record` keeps its journal beside the cassettes, for the next run to take in. Any other run has a private
one in the temporary folder, so that a kill leaves the checkout as it was.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Pending(NamedTuple):
    cassette: str
    run: str
    line: str


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / ".evalr-journal"
        self._lock_path = folder / ".evalr-lock"
        self.scratch = folder / ".evalr-scratch"
        self._edition = b""
        self._offset = 0

    @cached_property
    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._lock_path, poll_interval=0.002)

    def has_leftovers(self) -> bool:
        return any(path.exists() for path in (self._path, self._lock_path, self.scratch))

    def read_new(self) -> list[Pending]:
        """What any process has added since the last call."""
        try:
            file = self._path.open("rb")
        except (FileNotFoundError, NotADirectoryError):
            return []
        with file:
            # The first line is random, and tells a new journal from the one that was there before.
            edition = file.readline()
            if not edition.endswith(b"\n"):
                return []
            if edition != self._edition:
                self._edition, self._offset = edition, len(edition)
            file.seek(self._offset)
            whole = [raw for raw in file if raw.endswith(b"\n")]
        self._offset += sum(map(len, whole))
        return [Pending(*raw[:-1].decode().split("\t", 2)) for raw in whole]

    def append(self, pending: Pending) -> list[Pending]:
        """Add one answer. Returns what others had added since the last read."""
        with self._lock:
            others = self.read_new()
            with self._path.open("a+b", buffering=0) as file:
                file.seek(0)
                if not self._edition or file.read(len(self._edition)) != self._edition:
                    self._edition, self._offset = f"{os.urandom(8).hex()}\n".encode(), 0
                # Drops the half line that a kill or a full disk may have left.
                file.truncate(self._offset)
                data = (b"" if self._offset else self._edition) + "\t".join(pending).encode() + b"\n"
                rest = memoryview(data)
                while rest:
                    rest = rest[file.write(rest) :]
                self._offset += len(data)
        return others

    @contextmanager
    def emptying(self) -> Iterator[list[Pending]]:
        """Hold the lock and give everything in the journal. It is deleted if the block ends well."""
        with self.locked():
            self._edition = b""
            yield self.read_new()
            self._path.unlink(missing_ok=True)
            self.scratch.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder's lock, and leave no file of it behind."""
        with self._lock:
            try:
                yield
            finally:
                # filelock notices a lock file that was unlinked while it waited. Windows refuses, and cleans up itself.
                with suppress(OSError):
                    self._lock_path.unlink()
