"""Finding the recording of a judgement."""

from collections.abc import Sequence

from ..common.errors import InvalidAnswer
from ..inputs.rendered import RenderedInput
from ..judges.backends import pinned
from ..judges.judgement import Response
from ..judges.questionnaire import Questionnaire, Reply
from . import cassette
from .interactions import asked_in, is_intact, reply_of
from .store import CassettePath, Found, Store


class Lookup:
    """One model's recordings of one set of questions, in a cassette and those near it."""

    def __init__(self, store: Store, path: CassettePath, questionnaire: Questionnaire) -> None:
        self.store = store
        self.path = path
        self.questionnaire = questionnaire

    def entry_id(self, key: str) -> str:
        return cassette.entry_id(key, self.questionnaire.model_digest)

    def replay(self, keys: Sequence[str], rendered: RenderedInput) -> Response | None:
        """The recorded response. A run that asks again takes only what it has recorded itself.

        Raises:
            BrokenFile: The cassette, or the recording, is damaged.
        """
        fresh = self.store.mode in ("rerecord", "live")
        found = None if fresh else self.store.exact(self.path, self.entry_id(keys[0]))
        if (found := found or self._search(keys, fresh=fresh)) is None:
            return None
        entry_id = cassette.id_of(found.line)
        try:
            reply = self._checked_reply(found)
            if not is_intact(found.line, self.questionnaire, rendered.state):
                raise InvalidAnswer("its text was edited, and no longer matches its id")
            if not entry_id.startswith(keys[0]):
                rendered = RenderedInput(asked_in(found.line).state, shortened=rendered.shortened)
        except (InvalidAnswer, *cassette.DAMAGE) as error:
            fault = error if isinstance(error, InvalidAnswer) else "it cannot be parsed"
            cure = "Restore it from git, or delete that line and run `pytest --evalr-record`."
            raise cassette.broken(found.cassette.path, f"has a bad recording, {entry_id}: {fault}", cure) from None
        self.store.use(self.path, found)
        return Response(rendered, entry_id[:32], "replayed", reply)

    def previous(self, keys: Sequence[str]) -> Reply | None:
        """The recording that a new answer is to be compared with."""
        if (found := self._search(keys, fresh=False)) is None:
            return None
        self.store.used[found.cassette.path].add(cassette.id_of(found.line))
        try:
            return self._checked_reply(found)
        except (InvalidAnswer, *cassette.DAMAGE):
            return None

    def _checked_reply(self, found: Found) -> Reply:
        reply = reply_of(found.line)
        self.questionnaire.check(reply)
        return reply

    def _search(self, keys: Sequence[str], *, fresh: bool) -> Found | None:
        def wanted(found: Found) -> bool:
            if fresh and not self.store.is_fresh(found):
                return False
            if cassette.id_of(found.line).endswith(self.questionnaire.model_digest):
                return True
            try:
                # What an alias answered as some version is that version's answer too.
                answered = pinned(cassette.decode(found.line)["model"], reply_of(found.line)["model"])
            except cassette.DAMAGE:
                return False
            return answered == self.questionnaire.identity

        return self.store.search(self.path, keys, wanted)
