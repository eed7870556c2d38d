"""Whose a recording is: a test's, or a shared fixture's."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from ...inputs.redaction import Redaction
from ..store import CassettePath


@dataclass(frozen=True)
class Owner:
    """A marked test, or a fixture that outlives one."""

    name: str
    """Such as `TestBot::test_refund`. It leaves out the file, so that the test can move."""
    parameters: str
    file: Path
    home: CassettePath
    redaction: Redaction
    ignore_hosts: Collection[str] = ()
    keep_statuses: Collection[int] = ()
    is_fixture: bool = False
    is_installed: bool = False
    """True of an installed plugin's session fixture, whose calls go in the cassette of whichever test sets it up."""

    def ignores(self, host: str) -> bool:
        return any(fnmatchcase(host.lower(), pattern.lower()) for pattern in self.ignore_hosts)

    def spells_out(self, value: str) -> bool:
        """Whether the value is written in the owner's file, and so is committed and the same on every machine."""
        return _has_word(self._source, value)

    def has_cassette(self, cassette: Path) -> bool:
        """Whether it is the owner's own, or that of a module from which it has moved, and not a namesake's."""
        if cassette == self.home.path or self.is_installed:
            return True
        source = _source_of(cassette.parent.parent / f"{cassette.stem}.py")
        word = self.name.partition("::")[0]
        return not source or (not _has_word(source, word) and self.spells_out(word))

    @cached_property
    def _source(self) -> str:
        return _source_of(self.file)


def _source_of(file: Path) -> str:
    with suppress(FileNotFoundError):
        return file.read_text("utf-8", "replace")
    return ""


def _has_word(source: str, word: str) -> bool:
    return word in source and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", source) is not None
