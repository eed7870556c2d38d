"""Gather concurrent requests into forward passes, on a thread that belongs to no event loop."""

import contextvars
import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any

from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior

from .checkpoint import Checkpoint, Encoded
from .entailment import EntailmentCheckpoint
from .generative import GenerativeCheckpoint
from .loading import entailment_label, load

_LINGER = 0.01
"""Seconds to wait for one more request: callers that start together arrive a few milliseconds apart."""

_MOST_REQUESTS = 64
"""Requests taken at once, so that a long queue gets its answers as it goes and can still be cancelled."""

_MOST_TOKENS = 2048
"""Tokens in one pass, padding included. It bounds memory; a longer prompt has a pass to itself."""

_MOST_PADDING = 64
"""Padding in one pass. Beyond about this much, a second pass is the cheaper way."""


@dataclass(frozen=True)
class Reading:
    """The probabilities of each prompt's answers, and the tokens read to get them."""

    probabilities: list[list[float]]
    tokens: int


@dataclass(frozen=True)
class _Request:
    material: str
    prompts: Sequence[Any]
    future: Future[Reading] = field(default_factory=Future)


class Batcher:
    """Owns one model's weights, and the one thread that touches them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._checkpoint: Checkpoint[Any] | None = None
        self._waiting: SimpleQueue[_Request] = SimpleQueue()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="evalr-local")

    def entails(self) -> Future[bool]:
        """Whether it is an entailment model, which takes pairs of texts in place of prompts. It is loaded to tell."""
        if self._checkpoint is not None:  # Without waiting behind a pass, so that requests can gather meanwhile.
            known: Future[bool] = Future()
            known.set_result(isinstance(self._checkpoint, EntailmentCheckpoint))
            return known
        return self._thread.submit(
            contextvars.copy_context().run,  # A download is the judge's own request.
            lambda: isinstance(self._loaded(), EntailmentCheckpoint),
        )

    def submit(self, material: str, prompts: Sequence[Any]) -> Future[Reading]:
        """Queue prompts about one material. They succeed or fail together, and apart from any other request."""
        request = _Request(material, prompts)
        self._waiting.put(request)
        self._thread.submit(self._serve)
        return request.future

    def _loaded(self) -> Checkpoint[Any]:
        if self._checkpoint is None:
            tokenizer, network = load(self._name)
            kind = GenerativeCheckpoint if entailment_label(network.config) is None else EntailmentCheckpoint
            self._checkpoint = kind(self._name, tokenizer, network)
        return self._checkpoint

    def _serve(self) -> None:
        requests = self._take()
        if not requests:
            return
        try:
            self._answer(self._loaded(), requests)
        except BaseException as error:
            for request in requests:
                _fail(request, error)

    def _take(self) -> list[_Request]:
        requests: list[_Request] = []
        while len(requests) < _MOST_REQUESTS:
            try:
                request = self._waiting.get(block=bool(requests), timeout=_LINGER)
            except Empty:
                break
            if request.future.set_running_or_notify_cancel():
                requests.append(request)
        return requests

    def _answer(self, checkpoint: Checkpoint[Any], requests: list[_Request]) -> None:
        prompts: list[Encoded[Any]] = []
        owners: list[_Request] = []
        accepted: list[tuple[_Request, range]] = []
        for request in requests:
            try:
                checkpoint.check_readable(request.material)
                encoded = [checkpoint.encode(prompt) for prompt in request.prompts]
            except Exception as error:
                _fail(request, error)
                continue
            accepted.append((request, range(len(prompts), len(prompts) + len(encoded))))
            prompts += encoded
            owners += [request] * len(encoded)

        results: dict[int, list[float]] = {}
        for rows in plan_passes([len(prompt) for prompt in prompts]):
            try:
                for row, result in zip(rows, checkpoint.probabilities([prompts[row] for row in rows]), strict=True):
                    if isinstance(result, Exception):
                        _fail(owners[row], result)
                    else:
                        results[row] = result
            except Exception as error:
                for row in rows:
                    _fail(owners[row], ModelAPIError(self._name, f"{self._name} failed to run: {error}"))

        for request, own in accepted:
            if request.future.done():
                continue
            if all(math.isfinite(p) for row in own for p in results[row]):
                tokens = sum(len(prompts[row]) for row in own)
                request.future.set_result(Reading([results[row] for row in own], tokens))
            else:
                message = f"{self._name} gave probabilities that are not numbers. Its weights are damaged or overflow."
                _fail(request, UnexpectedModelBehavior(message))


def _fail(request: _Request, error: BaseException) -> None:
    if not request.future.done():
        request.future.set_exception(error)


def plan_passes(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Group prompts of similar length, by index, so that little of a pass is spent on padding."""
    rows: list[int] = []
    width = padding = 0
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        padding += width - lengths[row]
        if rows and (padding > _MOST_PADDING or width * (len(rows) + 1) > _MOST_TOKENS):
            yield rows
            rows = []
        if not rows:
            width, padding = lengths[row], 0
        rows.append(row)
    if rows:
        yield rows


_batchers: dict[str, Batcher] = {}
_batchers_lock = threading.Lock()


def batcher_for(name: str) -> Batcher:
    """The process's one batcher for a model, so that its weights are loaded once however many judges use it."""
    with _batchers_lock:
        if name not in _batchers:
            _batchers[name] = Batcher(name)
        return _batchers[name]
