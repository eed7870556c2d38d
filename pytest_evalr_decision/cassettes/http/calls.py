"""One attempt at a request, and the keys under which its recording is stored and found."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ...common.text import compact_json, digest
from ...inputs.secret_names import what_name_holds
from ...inputs.secrets import PLACEHOLDER, hiding, known_secrets, variables_unset, without_shapes
from .cases import current_case
from .headers import basic_password, counted_headers, credentials_in
from .lines import Recorded, line_id
from .messages import Sent
from .owners import Owner
from .requests import Request, stored_form
from .secrets import Scrubber, is_distinctive, is_set_as_credential

if TYPE_CHECKING:
    from filelock import BaseFileLock

_LOOPBACK_PORT = re.compile(r"(localhost|127\.0\.0\.1):\d+")


class Issued:
    """The credentials that servers have given this run. Each is a placeholder in a replay."""

    def __init__(self) -> None:
        self._by_piece: dict[str, set[str]] = {}

    def add(self, values: Iterable[str]) -> None:
        for value in filter(is_distinctive, values):
            piece = max(re.findall(r"[A-Za-z0-9]*", value), key=len)  # No quoting changes it.
            self._by_piece.setdefault(piece, set()).add(value)

    def carried_by(self, sent: Sent) -> list[str]:
        """Those that the request may hold."""
        text = "\n".join(sent.texts) if self._by_piece else ""
        return [value for piece, values in list(self._by_piece.items()) if piece in text for value in list(values)]


class Call:
    def __init__(self, sent: Sent, owner: Owner, issued: Issued, holders: Sequence[str]) -> None:
        self.sent = sent
        self.owner = owner
        self.case = current_case.get()
        self.turn = 0
        self.lock: BaseFileLock | None = None
        self.previous: Mapping[str, Any] | None = None
        self.looked_elsewhere = False
        self.over = False
        self._holders = holders

        given = issued.carried_by(sent)
        self.credentials = [*filter(is_distinctive, credentials_in(sent.headers)), *given]
        """What the application is known to hold, beside the environment's secrets."""
        self._hide = hiding(self.credentials)

        scrubber = Scrubber(self._clean_anywhere)
        request = with_secrets = stored_form(sent, scrubber)
        # Another machine may not know these secrets, so a recording is found by the request with them and without.
        hide = hiding([*known_secrets(), *self.credentials])
        if any(hide(text) != text for text in (*with_secrets, with_secrets.body.replace("\\", ""))):
            request = stored_form(sent, Scrubber(self.clean))
        self.logs_in = any(what_name_holds(name) == "password" for name, _ in scrubber.blanked)
        self._blanked = [value for _, value in (*scrubber.blanked, ("", basic_password(sent.headers))) if value]
        # A password that the test spells out is its data, right or wrong. One from elsewhere may be a dummy in CI.
        self.passwords = [value for value in self._blanked if value not in given and self._is_test_data(value)]
        headers = counted_headers(sent.headers, self.clean, owner.spells_out)
        self.recorded = Recorded(request, headers, owner.name, self._variant(self.passwords))
        self.keys = [self.recorded._replace(request=form).key for form in dict.fromkeys([request, with_secrets])]

    def clean(self, text: str) -> str:
        return self._hide(self.owner.redaction.hide(text))

    @property
    def request(self) -> Request:
        return self.recorded.request

    @property
    def id(self) -> str:
        return line_id(self.keys[0], self.turn)

    @property
    def sender(self) -> str | None:
        """The same for the requests that go to one server with the same credentials, if they have any."""
        credentials = [*self._blanked, *credentials_in(self.sent.headers)]
        return digest(" ".join([urlsplit(self.sent.url).netloc, *credentials])) if credentials else None

    @property
    def may_be_echoed(self) -> list[str]:
        """The credentials in the URL and the body, which a server may repeat in its answer."""
        text = self.sent.url + self.sent.body.decode(errors="replace")
        return [*filter(is_distinctive, self._blanked), *(c for c in self.credentials if hiding([c])(text) != text)]

    @cached_property
    def blankest(self) -> list[Request]:
        """The request if all that may be a dummy is one: without this machine's secrets, and with."""
        cleaners = (self.clean, self._clean_anywhere)
        return list(dict.fromkeys(stored_form(self.sent, Scrubber(clean, every_key=True)) for clean in cleaners))

    @property
    def keys_with_dummies(self) -> list[str]:
        return [self.recorded._replace(request=form, variant=self._variant([])).key for form in self.blankest]

    def _clean_anywhere(self, text: str) -> str:
        with variables_unset():
            return self.owner.redaction.hide(text)

    def _is_test_data(self, value: str) -> bool:
        is_plain = len(value) < 40 and value != PLACEHOLDER and without_shapes(value) == value
        return is_plain and self.owner.spells_out(value) and not is_set_as_credential(value)

    def _variant(self, passwords: list[str]) -> str:
        parameters = _LOOPBACK_PORT.sub(r"\1", self.owner.parameters)
        return digest(compact_json([parameters, self.case, *passwords, *self._holders]))
