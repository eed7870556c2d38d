"""Release 0.1.0's recordings, which name no owner and no header. Any test replays one until a test adopts it."""

import re
import threading
from collections import defaultdict
from pathlib import Path

from ...common.text import digest
from ...inputs.secrets import PLACEHOLDER, without_shapes
from ..store import CassettePath, Found, Store
from .calls import Call
from .lines import is_of_turn, recorded_in
from .messages import Sent
from .requests import FORM, Request, stored_form
from .secrets import Scrubber

# What that release may have taken for a secret, and this one does not: a parameter, a login or a long word.
_ONCE_REDACTED = r'(?:(?<==)[^\s"&]+|(?<=://)[^\s"@]+|[^\s"&]{16,})'
_SENT_BY_SDKS = {"accept", "anthropic-version"}


class Ownerless:
    """Safe to use from any thread. `shared` is a folder that all the run's workers see."""

    def __init__(self, store: Store, shared: Path | None) -> None:
        self._store = store
        self._shared = shared
        self._lock = threading.Lock()
        self._owned: dict[Path, set[Request]] = {}
        self._redacted: dict[Path, dict[Request, list[str]]] = {}
        self._claimed: set[str] = set()

    def find(self, home: CassettePath, forms: list[Request], stored: Request, turn: int) -> Found | None:
        """The recording of a request in any of these forms, unless an earlier run gave that request an owner."""

        def search(keys: list[str]) -> Found | None:
            return self._store.search(home, keys, lambda found: is_of_turn(found.line, turn))

        with self._lock:
            if stored in self._owned_in(home):
                return None
            return search([form.key for form in forms]) or search(self._keys_like(home, forms[0]))

    def claim(self, cassette: Path, line_id: str) -> bool:
        """True for the first in the run to ask."""
        name = digest(f"{cassette} {line_id}", 32)
        with self._lock:
            if name in self._claimed:
                return False
            self._claimed.add(name)
        try:
            if self._shared is not None:
                (self._shared / f"{name}.claimed").mkdir()
        except FileExistsError:
            return False
        return True

    def _owned_in(self, home: CassettePath) -> set[Request]:
        if home.path not in self._owned:
            lines = [line for line in list(next(self._store.cassettes(home)).entries.values()) if '"owner":' in line]
            self._owned[home.path] = {recorded.request for recorded in recorded_in(lines).values() if recorded.owner}
        return self._owned[home.path]

    def _keys_like(self, home: CassettePath, request: Request) -> list[str]:
        """For a request of which that release redacted other parts than this one does."""
        if home.folder not in self._redacted:
            keys = defaultdict(list)
            for key, recorded in recorded_in(self._store.lines(home)).items():
                if recorded.owner is None and PLACEHOLDER in "".join(old := _redacted_anew(recorded.request)):
                    keys[old].append(key)
            self._redacted[home.folder] = dict(keys)
        return [key for old, keys in self._redacted[home.folder].items() if _fits(old, request) for key in keys]


def can_be_adopted(line: str, call: Call) -> bool:
    """Not if a header or a password, which the line does not name, may have shaped its answer, or that was masked."""
    is_masked = PLACEHOLDER in line.rpartition('"response":{"status":')[2]
    return not (is_masked or call.passwords or call.recorded.headers.keys() - _SENT_BY_SDKS)


def _redacted_anew(request: Request) -> Request:
    is_form = re.fullmatch(r"[\w%.+-]+=\S*", request.body)
    headers = {"content-type": FORM} if is_form else {}
    sent = Sent(request.method, request.uri, headers, request.body.encode())
    return stored_form(sent, Scrubber(without_shapes, every_key=True))


def _fits(old: Request, request: Request) -> bool:
    pieces, text = "\n".join(old).split(PLACEHOLDER), "\n".join(request)
    pattern = _ONCE_REDACTED.join(map(re.escape, pieces))
    return all(piece in text for piece in pieces) and re.fullmatch(pattern, text) is not None
