"""Saying why an application's request has no recording: what differs from the nearest one that exists."""

import json
from pathlib import Path
from urllib.parse import urlsplit

from ...common.errors import MissingRecording
from ...common.files import shown_path
from ...common.text import counted, excerpt, listed, quoted
from ..misses import COMMAND, Nearest, diff
from ..store import CassettePath, Store
from .bodies import as_json
from .lines import Recorded, recorded_in


def how_to_ignore(host: str) -> str:
    return f'list it in `evalr_ignore_hosts` or use `@pytest.mark.evalr_cassette(ignore_hosts=["{excerpt(host)}"])`'


class HttpMisses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recorded: dict[Path, list[Recorded]] = {}
        self._nearest: dict[tuple[Path, str | None], Nearest] = {}

    def explain(self, home: CassettePath, wanted: Recorded, turn: int) -> MissingRecording:
        request, text, recorded = wanted.request, _shown(wanted), self._recorded_near(home)
        owners = {other.owner for other in recorded if (other.request, other.headers) == (request, wanted.headers)} - {
            None
        }
        details = quoted(text, 600)
        if turn:
            why = f"the test repeats it, and it has only {counted(turn, 'answer')}"
        elif wanted.owner in owners:
            why = "it was recorded for another module, parameter, case, sample, user or password"
        elif owners:
            why = f"each test has its own recordings, and this one is of {listed(sorted(map(str, owners)), 3)}"
            details.append("If the application makes this request once and keeps the answer, make it in a fixture.")
        elif (nearest := self._nearest_to(home, request.name, text)) is None:
            why = "nothing like it is recorded yet"
        else:
            why, details = "the request changed or is new", diff(nearest, text)
        lines = [f"No recording for {excerpt(request.name, 200)} in {shown_path(home.path)}: {why}.", *details]
        lines.append(f"{COMMAND} to send it, then commit the cassette.")
        if not any(other.request.host == request.host and other.owner in (wanted.owner, None) for other in recorded):
            host = urlsplit(request.uri).hostname or request.host
            lines.append(
                f"This test has never recorded a request to {excerpt(host)}. If it is a download that a cache usually "
                f"saves, such as a tokenizer's, fill the cache before the tests, or {how_to_ignore(host)}."
            )
        return MissingRecording("\n".join(lines), f"Requests to {request.host} have no recording. {COMMAND}.")

    def _recorded_near(self, home: CassettePath) -> list[Recorded]:
        if home.folder not in self._recorded:
            self._recorded[home.folder] = list(recorded_in(self._store.lines(home)).values())
        return self._recorded[home.folder]

    def _nearest_to(self, home: CassettePath, name: str, text: str) -> str | None:
        """The nearest request to the same address, or if there is none, to any."""
        recorded = self._recorded_near(home)
        same = [other for other in recorded if other.request.name == name]
        among = (home.folder, name if same else None)
        if among not in self._nearest:
            self._nearest[among] = Nearest([_shown(other) for other in same or recorded])
        return self._nearest[among].to(text)


def _shown(recorded: Recorded) -> str:
    method, uri, body = recorded.request
    data = as_json(body)
    body = body.replace("\r\n", "\n") if data is None else json.dumps(data, indent=1, ensure_ascii=False)
    return "\n".join([f"{method} {uri}", *(f"{name}: {v}" for name, v in recorded.headers.items()), body]).rstrip()
