"""An in-process decision model whose answers the test gives."""

from pydantic import TypeAdapter
from pydantic_ai.models.decision import DecisionAnswer, DecisionModel, DecisionQuestion, DecisionResponse

from .standin import from_marks

_QUESTION = TypeAdapter(DecisionQuestion)
_ANSWER = TypeAdapter(DecisionAnswer)


def wire(question):
    """A question as it is sent: unset parts are left out, but an option with no meaning stays."""
    sent = {name: part for name, part in _QUESTION.dump_python(question).items() if part is not None}
    if question.type == "noul" and "criteria" in sent:
        sent["criteria"] = {name: meaning for name, meaning in sent["criteria"].items() if meaning is not None}
    return sent


class Scripted(DecisionModel):
    max_choice_options = 255
    max_score_levels = 10
    system = "scripted"
    model_name = "scripted-1"
    base_url = None

    def __init__(self, answer=from_marks, settings=None):
        super().__init__(settings=settings)
        self.answer = answer
        self.requests = []

    async def decide(self, request, model_settings):
        questions = {name: wire(question) for name, question in request.questions.items()}
        self.requests.append({"state": request.state, "questions": questions})
        answers = {name: self.answer(request.state, name, question) for name, question in questions.items()}
        return DecisionResponse(
            answers={name: _ANSWER.validate_python(answer) for name, answer in answers.items()},
            model_name=self.model_name,
        )
