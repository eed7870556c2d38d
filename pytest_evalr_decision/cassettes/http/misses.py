"""Saying why an application's request has no recording: what differs from the nearest one that exists."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ...common.errors import MissingRecording
from ...common.files import shown_path
from ...common.text import counted, excerpt, quoted
from ..cassette import DAMAGE
from ..misses import COMMAND, Nearest, diff
from ..store import CassettePath, Store
from .bodies import as_json
from .lines import request_in
from .requests import Request


class HttpMisses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recorded: dict[Path, dict[str, list[Request]]] = {}
        self._nearest: dict[tuple[Path, str | None], Nearest] = {}

    def explain(self, place: CassettePath, request: Request, turn: int) -> MissingRecording:
        text = _shown(request)
        if turn:
            why, details = f"the test repeats it, and it has only {counted(turn, 'answer')}", quoted(text, 600)
        elif (nearest := self._nearest_to(place, request.name, text)) is None:
            why, details = "nothing like it is recorded yet", quoted(text, 600)
        else:
            why, details = "the request changed or is new", diff(nearest, text)
        head = f"No recording for {excerpt(request.name, 200)} in {shown_path(place.path)}: {why}."
        message = "\n".join([head, *details, f"{COMMAND} to send it, then commit the cassette."])
        return MissingRecording(message, f"Requests to {request.host} have no recording. {COMMAND}.")

    def _nearest_to(self, place: CassettePath, name: str, text: str) -> str | None:
        """The nearest request to the same address, or if there is none, to any."""
        if place.folder not in self._recorded:
            found = defaultdict(list)
            for line in self._store.lines(place):
                with suppress(*DAMAGE):
                    if request := request_in(line):
                        found[request.name].append(request)
            self._recorded[place.folder] = dict(found)
        by_name = self._recorded[place.folder]
        among = (place.folder, name if name in by_name else None)
        if among not in self._nearest:
            requests = by_name.get(name) or [request for group in by_name.values() for request in group]
            self._nearest[among] = Nearest([_shown(request) for request in requests])
        return self._nearest[among].to(text)


def _shown(request: Request) -> str:
    data = as_json(request.body)
    body = request.body.replace("\r\n", "\n") if data is None else json.dumps(data, indent=1, ensure_ascii=False)
    return f"{request.method} {request.uri}\n{body}".rstrip()
