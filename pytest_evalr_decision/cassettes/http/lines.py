"""An application's HTTP exchange as a cassette line. Unlike a judgement's line, it names no `model`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...common.errors import BrokenFile
from ...common.text import compact_json, digest
from .. import cassette
from ..store import Found
from .requests import Request


class Recorded(NamedTuple):
    """What a line says of its request."""

    request: Request
    headers: Mapping[str, str]
    owner: str | None
    """Release 0.1.0 named none."""
    variant: str | None
    """A hash of the owner's parameters, the case, the sample, a password that the test spells out, a token's user."""

    @property
    def key(self) -> str:
        if self.owner is None:
            return self.request.key
        return digest(compact_json([self.owner, self.variant, self.request.key, sorted(self.headers.items())]), 32)


def line_id(key: str, turn: int) -> str:
    """The id of the answer that a request gets when its owner has made it `turn` times before."""
    return cassette.entry_id(key, f"{turn:08x}")


def is_of_turn(line: str, turn: int) -> bool:
    return cassette.id_of(line).endswith(line_id("", turn))


def line_of(keys: Sequence[str], turn: int, recorded: Recorded, response: Mapping[str, Any]) -> str:
    method, uri, body = recorded.request
    headers = {name: [value] for name, value in recorded.headers.items()}
    return cassette.encode(
        {
            "id": line_id(keys[0], turn),
            **({"also": keys[1]} if keys[1:] else {}),
            "owner": recorded.owner,
            "variant": recorded.variant,
            "request": {"method": method, "uri": uri, "headers": headers, "body": body or None},
            "response": response,
        }
    )


def recorded_in(lines: Sequence[str]) -> dict[str, Recorded]:
    """By key, leaving out judgements and damaged lines."""
    found = {}
    for line in lines:
        with suppress(*cassette.DAMAGE):
            if "model" not in (interaction := cassette.decode(line)):
                found[cassette.keys_of(line)[0]] = _recorded(interaction)
    return found


def response_in(found: Found) -> dict[str, Any]:
    """Raises `BrokenFile` if the line is damaged, or its request is not the one that its id was made from."""
    with suppress(*cassette.DAMAGE):
        interaction = cassette.decode(found.line)
        if _recorded(interaction).key == cassette.keys_of(found.line)[0]:
            return dict(interaction["response"])
    raise bad_recording(found)


def bad_recording(found: Found) -> BrokenFile:
    cure = "Restore it from git, or delete that line and run `pytest --evalr-record`."
    return cassette.broken(found.cassette.path, f"has a bad recording, {cassette.id_of(found.line)}", cure)


def _recorded(interaction: Mapping[str, Any]) -> Recorded:
    stored = interaction["request"]
    request = Request(stored["method"], stored["uri"], stored["body"] or "")
    headers = {name: value for name, (value,) in stored["headers"].items()}
    return Recorded(request, headers, interaction.get("owner"), interaction.get("variant"))
