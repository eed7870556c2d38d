"""What a ready-made type may ask of the model that judges it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from pydantic_ai.models.decision import DecisionRequest, DecisionResponse, NoulAnswer
from pydantic_ai.usage import RequestUsage

from ...common.errors import InvalidAnswer, InvalidUse
from ...inputs.rendered import RenderedInput
from ..local.entailment import Pair
from ..local.model import LocalDecisionModel

Decide = Callable[[DecisionRequest, RenderedInput], Awaitable[DecisionResponse]]


class Reader:
    """One model, reading one input.

    Args:
        rendered: The whole input.
        request: The type's one question.
        decide: Puts a request to the model, about an input.
        entailment: The model, if it is an entailment model.
    """

    def __init__(
        self, rendered: RenderedInput, request: DecisionRequest, decide: Decide, entailment: LocalDecisionModel | None
    ) -> None:
        if not rendered.sections:
            raise InvalidUse(
                "pytest_evalr_redact has changed text across two fields of the input, so they can no longer be told "
                "apart. Make its patterns match within a field."
            )
        self._sections, self._request, self._decide, self._entailment = rendered.sections, request, decide, entailment
        self.texts = {section.name: section.text for section in rendered.sections}
        self.entails = entailment is not None
        self.usage = RequestUsage()
        self.model_name = entailment.model_name if entailment else ""

    async def ask(self, **texts: str) -> float:
        """The probability of yes, with these texts in place of the input's own."""
        part = RenderedInput.of_sections(each._replace(text=texts.get(each.name, each.text)) for each in self._sections)
        response = await self._decide(replace(self._request, state=part.state, messages=[]), part)
        self.usage, self.model_name = self.usage + response.usage, response.model_name
        (name,) = self._request.questions
        answer = response.answers.get(name)
        if not (isinstance(answer, NoulAnswer) and 0 <= answer.noul <= 1):
            raise InvalidAnswer(f"the answer to `{name}` is missing or does not fit the question")
        return answer.noul

    async def follow(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The entailment model's probability that each statement follows from its premise."""
        assert self._entailment is not None
        material = " ".join(text for pair in pairs for text in pair)
        return [p for (p,) in await self._entailment.read(material, [Pair(*pair) for pair in pairs], self.usage)]
