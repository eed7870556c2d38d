"""Finding the recording of an application's request among those of its owner."""

from collections.abc import Sequence

from ...common.defaults import Mode
from .. import cassette
from ..store import Found, Store
from .calls import Call
from .lines import is_of_turn, line_id, line_of, response_in
from .ownerless import Ownerless, can_be_adopted
from .owners import Owner
from .turns import Turns


class HttpLookup:
    def __init__(self, store: Store, ownerless: Ownerless, owner: Owner, mode: Mode) -> None:
        self._store = store
        self._ownerless = ownerless
        self._owner = owner
        self._mode = mode
        self._turns = Turns()

    def find(self, call: Call) -> Found | None:
        if (found := self._own(call.keys, call.turn)) or call.looked_elsewhere:
            return found
        call.looked_elsewhere = True
        if self._mode == "replay":
            return self._with_dummies(call) or self._without_owner(call)
        return self._adopted(call) if self._mode == "record" else None

    def _own(self, keys: Sequence[str], turn: int) -> Found | None:
        def wanted(found: Found) -> bool:
            return is_of_turn(found.line, turn) and self._owner.has_cassette(found.cassette.path)

        home = self._owner.home
        return self._store.exact(home, line_id(keys[0], turn)) or self._store.search(home, keys, wanted)

    def _with_dummies(self, call: Call) -> Found | None:
        """A recording made with real credentials where this request has dummies."""
        keys = call.keys_with_dummies
        return None if keys[0] == call.keys[0] else self._own(keys, self._turns.take(keys[0]))

    def _without_owner(self, call: Call) -> Found | None:
        if call.case:
            return None
        turn = self._turns.take(call.blankest[0].key)
        return self._ownerless.find(self._owner.home, call.blankest, call.request, turn)

    def _adopted(self, call: Call) -> Found | None:
        """The first to ask for a recording that has no owner becomes its owner."""
        found = self._without_owner(call)
        if not (found and self._owner.has_cassette(found.cassette.path) and can_be_adopted(found.line, call)):
            return None
        if not self._ownerless.claim(found.cassette.path, cassette.id_of(found.line)):
            return None
        line = line_of(call.keys, call.turn, call.recorded, response_in(found))
        self._store.add(self._owner.home, line, fresh=False)
        return self._store.exact(self._owner.home, call.id)
