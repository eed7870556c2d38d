"""Working beside the other processes of a run."""

import json
from collections.abc import Callable
from pathlib import Path

from ..common import errors
from ..common.text import digest


class Worker:
    """By default, a process that has the run to itself.

    Args:
        shared_folder: A folder that this run's processes on this machine share.
        remote: Whether the process that ends the run has another checkout, and must be sent what is written.
    """

    def __init__(self, shared_folder: Path | None = None, *, remote: bool = False) -> None:
        self.shared_folder = shared_folder
        self.remote = remote
        self.written: dict[str, str] = {}
        """The text of each file that is still to be sent, by its path from the root."""
        self._done: set[str] = set()

    def once(self, name: str, work: Callable[[], None]) -> None:
        """Do the work in just one of this machine's workers. The others wait for it, and share its error."""
        if name in self._done:
            return
        if self.shared_folder is None:
            work()
        else:
            _once_among_workers(self.shared_folder / digest(name), work)
        self._done.add(name)


def _once_among_workers(done: Path, work: Callable[[], None]) -> None:
    from filelock import FileLock

    with FileLock(done.with_suffix(".lock")):
        if not done.exists():
            try:
                work()
            except errors.EvalrError as error:
                done.write_text(json.dumps([type(error).__name__, str(error)]))
                raise
            done.write_text("null")
        elif failed := json.loads(done.read_text()):
            raise getattr(errors, failed[0], errors.EvalrError)(failed[1])
