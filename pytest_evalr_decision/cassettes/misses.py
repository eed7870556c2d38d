"""Saying why a judgement has no recording: what differs from the nearest one that exists."""

import difflib
import json
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ..common.errors import MissingRecording
from ..common.files import shown_path
from ..common.text import compact_json, printable, quoted
from ..inputs.rendered import State, state_text
from ..judges.questionnaire import Questionnaire
from .cassette import DAMAGE
from .interactions import Asked, asked_in
from .store import CassettePath, Store

COMMAND = "Run `pytest --evalr-record`"

_DIFF_LINES = 24
_LINE_WIDTH = 240
_MOST_VOTES = 300
_ENDS = 2000
"""A long text is known by this many characters at each end."""


class Nearest:
    """Finds the text that shares the most words with another, without comparing it with them all."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(texts):
            for word in _words(text):
                self._holders[word].append(index)

    def to(self, text: str) -> str | None:
        words = _words(text)
        # The rarest words vote, as many as fit the budget.
        voters: list[int] = []
        for holders in sorted(map(self._holders.__getitem__, sorted(words & self._holders.keys())), key=len):
            if voters and len(voters) + len(holders) > _MOST_VOTES:
                break
            voters += holders[:_MOST_VOTES]
        votes = Counter(sorted(voters)).most_common(8)
        leaders = [self._texts[index] for index, count in votes if 2 * count > votes[0][1]]

        def overlap(other: str) -> float:
            theirs = _words(other)
            return len(words & theirs) / len(words | theirs)

        if len(leaders) > 1:
            return max(leaders, key=overlap)
        return leaders[0] if leaders else self._texts[0] if len(self._texts) == 1 else None


class _Recorded:
    """The judgements within reach of one cassette, by their state and by their questions."""

    def __init__(self, lines: list[str]) -> None:
        self.by_state: defaultdict[str, list[Asked]] = defaultdict(list)
        self.by_questions: defaultdict[str, list[str]] = defaultdict(list)
        self._nearest: dict[str, Nearest] = {}
        one_copy: dict[str, dict[str, Any]] = {}
        for line in lines:
            with suppress(*DAMAGE):
                model, questions, state = asked_in(line)
                written, text = compact_json(questions), state_text(state)
                self.by_state[text].append(Asked(model, one_copy.setdefault(written, questions), text))
                self.by_questions[written].append(text)

    def nearest(self, questions: str, text: str) -> str | None:
        if questions not in self._nearest:
            self._nearest[questions] = Nearest(self.by_questions[questions])
        return self._nearest[questions].to(text)


class Misses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recorded: dict[tuple[Any, ...], _Recorded] = {}
        self._questions: dict[str, str] = {}

    def explain(
        self, home: CassettePath, questionnaire: Questionnaire, state: State, *, as_fallback: bool
    ) -> MissingRecording:
        reach = (home.folder, home.elsewhere)
        if reach not in self._recorded:
            self._recorded[reach] = _Recorded(self._store.lines(home))
        if questionnaire.fingerprint not in self._questions:
            self._questions[questionnaire.fingerprint] = compact_json(questionnaire.questions)
        text = state_text(state)
        why, details = _difference(
            self._recorded[reach], questionnaire, self._questions[questionnaire.fingerprint], text
        )
        if as_fallback:
            why = f"the judge handed off, and its fallback has not seen this ({why})"

        def message() -> str:
            head = f"No recording for this judgement in {shown_path(home.path)}: {why}."
            return "\n".join(
                [head, *details(), f"{COMMAND} to ask {questionnaire.identity}, then commit the cassette."]
            )

        return MissingRecording(Deferred(message), f"No recording: {why}. {COMMAND}.")


class Deferred:
    """A message that is written when it is read. Of a thousand misses in a batch, one is shown."""

    def __init__(self, write: Callable[[], str]) -> None:
        self._write = write

    @cached_property
    def _text(self) -> str:
        return self._write()

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return repr(self._text)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self._text,)


def _difference(
    recorded: _Recorded, questionnaire: Questionnaire, questions: str, text: str
) -> tuple[str, Callable[[], list[str]]]:
    """The cause of a miss, and a function that shows it."""
    same_state = [
        asked for asked in recorded.by_state.get(text, ()) if asked.questions.keys() & questionnaire.questions.keys()
    ]
    keep = "To keep the old model, name it in model=, or as evalr_model in pytest.ini."
    for asked in same_state:
        if compact_json(asked.questions) == questions:
            return f"the model changed from {asked.model} to {questionnaire.identity}", lambda: [*quoted(text), keep]
    if questions in recorded.by_questions:

        def output_diff() -> list[str]:
            nearest = recorded.nearest(questions, text)
            return quoted(text) if nearest is None else diff(nearest, text)

        return "the output changed or is new", output_diff
    if same_state:
        now = _question_text(json.loads(questions))
        return "the questions changed", lambda: diff(_closest(now, same_state), now) + quoted(text)
    return "nothing is recorded for these questions yet", lambda: quoted(text)


def _closest(now: str, candidates: list[Asked]) -> str:
    lines = set(now.split("\n"))
    return max((_question_text(asked.questions) for asked in candidates), key=lambda t: len(lines & set(t.split("\n"))))


def _question_text(questions: dict[str, Any]) -> str:
    lines = []
    for name, question in questions.items():
        wording, criteria = question["instructions"], question.get("criteria", {})
        parts = {"type": question["type"]} | (wording if isinstance(wording, dict) else {})
        lines += [f"{name}, {label}: {part}" for label, part in parts.items() if label != "field"]
        options = criteria.items() if isinstance(criteria, dict) else enumerate(criteria)
        lines += [f"{name}, option {option}" + (f": {meaning}" if meaning else "") for option, meaning in options]
    return "\n".join(lines)


def diff(recorded: str, now: str) -> list[str]:
    """A short diff of two texts. Only the stretch where they differ is compared, so long texts cost little."""
    old, new = recorded.split("\n"), now.split("\n")
    start = max(_shared_start(old, new) - 2, 0)
    old, new = old[start : start + 200], new[start : start + 200]
    changes = [line for line in list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:] if not line.startswith("@@")]
    first = (next((line[1:] for line in changes if line[0] == sign), "") for sign in "-+")
    skip = max(_shared_start(*first) - _LINE_WIDTH // 3, 0)
    lines = [f"  {line[0]} {_window(line[1:], skip)}".rstrip() for line in changes[:_DIFF_LINES]]
    return ["  (- the nearest recording, + now)", *lines, *(["    ..."] if changes[_DIFF_LINES:] else [])]


def _shared_start(first: Any, second: Any) -> int:
    """How many items two texts or lists have in common at their start."""
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect_left(lengths, True, key=lambda length: first[:length] != second[:length])


def _window(line: str, skip: int) -> str:
    if len(line) > _LINE_WIDTH and 0 < skip < len(line):
        line = f"...{line[skip:]}"
    return printable(line if len(line) <= _LINE_WIDTH else f"{line[:_LINE_WIDTH]}...")


def _words(text: str) -> set[str]:
    ends = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}"
    return set(re.findall(r"\w+", ends.lower()))
