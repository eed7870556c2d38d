"""The data that passes between a judge and wherever its answers come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ..inputs.rendered import RenderedInput
from ..schema.verdict import Verdict
from .questionnaire import Questionnaire, Reply
from .tracing import Span


class Request(NamedTuple):
    """One input for one model."""

    input: Any
    rendered: RenderedInput
    span: Span | None


class Batch(NamedTuple):
    """The requests that one judge makes of its model at once."""

    judge: str
    registration: int | None
    questionnaire: Questionnaire
    requests: Sequence[Request]
    blocking: bool
    limit: int | None
    as_fallback: bool


class Response(NamedTuple):
    """What came of a request: a checked reply, or else an error."""

    rendered: RenderedInput
    """What was judged: the request's input after the user's hook."""
    key: str
    source: Literal["replayed", "recorded", "live", "missing", "failed"]
    reply: Reply | None = None
    error: Exception | None = None
    latency: float = 0.0
    previous: Reply | None = None
    """The recording that the model was asked in place of."""


class ModelCall(NamedTuple):
    """One model's part in a judgement."""

    response: Response
    verdict: Verdict[Any] | None = None
    previous: Verdict[Any] | None = None
    """What the earlier recording says under the same thresholds."""
    fallback: bool = False


class Judgement(NamedTuple):
    """What became of one input. After a hand-off it has an error, and may have the unsure verdict too."""

    verdict: Verdict[Any] | None
    error: Exception | None = None
    calls: tuple[ModelCall, ...] = ()
    """Empty if the input was refused."""

    def result(self) -> Verdict[Any]:
        """The verdict, or raise why there is none."""
        if self.error is not None:
            raise self.error
        assert self.verdict is not None
        return self.verdict
