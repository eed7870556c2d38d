"""What a session keeps about each judge that it has built."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from ..common.errors import StaleThresholds
from ..common.files import shown_path
from ..judges.backends import pinned

if TYPE_CHECKING:
    from pathlib import Path

    from ..calibration.goal import CalibrationGoal
    from ..cassettes.store import CassettePath
    from ..judges.questionnaire import Questionnaire, Reply
    from ..labels.dataset import Dataset


def safe_name(name: str) -> str:
    """As a file's name can hold it."""
    return re.sub(r"[^\w.+ -]", "_", name)


class Labels(NamedTuple):
    """Labelled rows, and the files that belong to them and one judge."""

    dataset: Dataset[Any, Any]
    name: str
    """As reports show it."""
    cassette: CassettePath
    thresholds: Path


class CommittedFit(NamedTuple):
    """What a judge's committed thresholds hold for."""

    path: Path
    model: str
    """The version that answered."""
    stale: str | None
    """What has changed about the judge since, if anything has."""
    loss: str | None = None
    """The whole message, where the judge has lost the thresholds."""

    @classmethod
    def lost(cls, path: Path, message: str) -> CommittedFit:
        return cls(path, "", None, message)

    def staleness(self, questionnaire: Questionnaire, reply: Reply | None) -> StaleThresholds | None:
        """Why the thresholds must not decide on this reply, or on any."""
        if self.loss:
            return StaleThresholds(self.loss)
        if self.stale:
            return self._error(self.stale, "--evalr-record")
        if (
            reply
            and "hand_off" not in reply
            and (answered := pinned(questionnaire.identity, reply["model"])) != self.model
        ):
            return self._error(f"they were fitted on {self.model}, and {answered} answered", "--evalr-rerecord")
        return None

    def _error(self, why: str, option: str) -> StaleThresholds:
        return StaleThresholds(
            f"The thresholds in {shown_path(self.path)} are stale: {why}. "
            f"Run `pytest {option} --evalr-calibrate` and commit the result."
        )


class Registration(NamedTuple):
    """`Judge.registration` is its number."""

    calibration: CalibrationGoal | None = None
    labels: Labels | None = None
    fitting: object = None
    """Judges may share a thresholds file only if this is equal."""
    fit: CommittedFit | None = None
    sealed: frozenset[str] = frozenset()
    """The digests of the inputs that its calibration holds out. Nothing shows how it judged them."""
