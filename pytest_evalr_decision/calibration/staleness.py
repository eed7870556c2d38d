"""Keeping a judge from deciding under thresholds that were fitted on another."""

from pathlib import Path

from ..common.errors import StaleThresholds
from ..common.files import shown_path
from ..inputs.formatting import State
from ..judges.models import pinned
from ..judges.source import Ask, Relay, Served, Source, Subject
from ..judges.steps import Steps


class Guarded(Relay):
    """Fails the test when the thresholds are stale, or when another model version answers than they were fitted on.

    With `defers`, a run that asks the model fails the test only at its end, so that all its answers are recorded.
    """

    def __init__(
        self, source: Source, subject: Subject, path: Path, model: str, stale: str | None, *, defers: bool
    ) -> None:
        super().__init__(source)
        self._subject, self._path, self._model, self._stale = subject, path, model, stale
        self._defers = defers and self.asks

    def serve(self, subject: Subject, state: State, ask: Ask) -> Steps[Served]:
        if self._stale and not self.asks:
            raise self._error(self._stale, "--evalr-record")
        served = yield from self._source.serve(subject, state, ask)
        if subject is not self._subject:
            return served  # The fallback's answer.
        answered = pinned(subject.model, served.reply["model"])
        if self._stale:
            error = self._error(self._stale, "--evalr-record")
        elif answered != self._model and "hand_off" not in served.reply:
            error = self._error(f"they were fitted on {self._model}, and {answered} answered", "--evalr-rerecord")
        else:
            return served
        if not (self._defers and self.log):
            raise error
        self.log.fail(error)
        return served

    def _error(self, why: str, option: str) -> StaleThresholds:
        return StaleThresholds(
            f"The thresholds in {shown_path(self._path)} are stale: {why}. "
            f"Run `pytest {option} --evalr-calibrate` and commit the result."
        )
