"""Who is asked, and what. With a rendered input, it identifies a recording."""

import hashlib
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel

from ..common.errors import InvalidAnswer
from ..common.text import compact_json, digest
from ..inputs.rendered import State
from ..schema.answers import check_answers
from ..schema.questions import describe_questions, describe_whole_verdict
from .backends import backend_of

Reply: TypeAlias = dict[str, Any]
"""What is stored of one request: `model`, `usage`, and one of `answers`, `value` and `hand_off`.

With answers, a language model adds its `method`, and `Faithfulness` the `weakest` sentences.
"""

Respondent: TypeAlias = Literal["decision model", "language model", "evaluator"]


class Questionnaire:
    """A decision model gets a question for each field. The others fill the whole verdict.

    Args:
        respondent: What kind of thing answers.
        model: The thing itself, or its name.
        identity: The name that keeps its answers apart from any other's.
        verdict_type: What it is asked about.
        instructions: Background that it reads with every question.
    """

    def __init__(
        self, respondent: Respondent, model: Any, identity: str, verdict_type: type[BaseModel], instructions: str | None
    ) -> None:
        describe = describe_questions if respondent == "decision model" else describe_whole_verdict
        self.respondent = respondent
        self.model = model
        self.identity = identity
        self.verdict_type = verdict_type
        self.instructions = instructions
        self.backend = backend_of(identity)
        self.questions = describe(verdict_type, instructions)
        self.written = compact_json(self.questions).encode("utf-8", "surrogatepass")
        """The questions as JSON."""
        self.fingerprint = hashlib.sha256(self.written).hexdigest()[:12]
        self.model_digest = digest(identity, 8)
        self._variants: dict[str | None, Questionnaire] = {}

    def __eq__(self, other: object) -> bool:
        same = ("model", "identity", "verdict_type", "instructions")
        return isinstance(other, Questionnaire) and all(getattr(self, n) == getattr(other, n) for n in same)

    def __hash__(self) -> int:
        return hash((self.identity, self.fingerprint))

    def with_instructions(self, instructions: str | None) -> "Questionnaire":
        """The same questions under other instructions. Each is built once."""
        if instructions == self.instructions:
            return self
        if instructions not in self._variants:
            asked = (self.respondent, self.model, self.identity, self.verdict_type)
            self._variants[instructions] = Questionnaire(*asked, instructions)
        return self._variants[instructions]

    def key(self, state: State) -> str:
        """Stands for the questions and the state, whichever model is asked."""
        return judgement_key(self.written, state)

    def check(self, reply: Reply) -> None:
        """Raise `InvalidAnswer` for a reply that does not fit the questions."""
        if not (isinstance(reply, dict) and "model" in reply and isinstance(reply.get("usage"), dict)):
            raise InvalidAnswer("it does not say which model answered")
        if "hand_off" in reply:
            return
        if self.respondent == "decision model":
            check_answers(self.questions, reply.get("answers", {}))
            if not all(0 <= p <= 1 for p in reply.get("weakest", {}).values()):
                raise InvalidAnswer("a sentence's support is not a probability")
        elif not isinstance(reply.get("value"), dict) or not all(
            0 <= p <= 1 for p in reply.get("confidence", {}).values()
        ):
            raise InvalidAnswer("it holds no verdict, or a confidence that is not a probability")


def judgement_key(questions: bytes, state: State) -> str:
    """The hash of the questions' JSON and the state."""
    judged = f"\0{state}" if isinstance(state, str) else compact_json(state)
    return hashlib.sha256(questions + judged.encode()).hexdigest()[:32]
