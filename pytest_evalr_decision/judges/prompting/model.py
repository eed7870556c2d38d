"""What the decision models of this package share."""

from pydantic_ai.exceptions import UserError
from pydantic_ai.models.decision import DecisionModel, DecisionRequest, NoulQuestion

from ...schema.field_kinds import MAX_CHOICES


class PromptedDecisionModel(DecisionModel[None]):
    """A decision model that asks another kind of model, one question at a time."""

    max_choice_options = MAX_CHOICES
    max_score_levels = MAX_CHOICES

    def check(self, request: DecisionRequest) -> None:
        """Refuse what no prompt can hold."""
        name = f"{self.system}:{self.model_name}"
        if request.images:
            raise UserError(f"{name} reads text only. Leave the images out, or use another model.")
        for field, question in request.questions.items():
            if not isinstance(question, NoulQuestion) and not 1 <= len(question.criteria) <= MAX_CHOICES:
                raise UserError(
                    f"Question {field!r} has {len(question.criteria)} options; {name} takes 1 to {MAX_CHOICES}."
                )
