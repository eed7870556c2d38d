"""A batch as it may be sent and stored, and the keys that its recordings are found by."""

from ..common.errors import SecretFound
from ..inputs.redaction import Redaction, changed_data
from ..inputs.rendered import RenderedInput
from ..inputs.secrets import map_text, secret_variables, variables_unset
from ..judges.judgement import Request, Response
from ..judges.questionnaire import Questionnaire


class Screening:
    """Applies the user's hooks to one judge's instructions and inputs, and refuses the secrets that are left."""

    def __init__(self, written: Questionnaire, redaction: Redaction) -> None:
        self._written, self._redaction = written, redaction
        self.questionnaire = self._redacted_questionnaire() if redaction.hooks else written

    def screened(self, request: Request) -> tuple[Request, list[str]]:
        """The request after the hooks, and the keys to store its answer under.

        Raises:
            SecretFound: Its text holds one.
        """
        redaction = self._redaction
        rendered = redaction.redact_input(request.rendered)
        redaction.refuse_secret_in_input(rendered)
        keys = [self.questionnaire.key(rendered.state)]
        if not redaction.hooks:
            return request, keys
        changed = rendered.state != request.rendered.state
        if (changed or self.questionnaire is not self._written) and secret_variables():
            # `redact_secrets` leaves a variable's value in the text on a machine that does not have the variable.
            with variables_unset():
                elsewhere = self._redacted_questionnaire().key(redaction.redact_input(request.rendered).state)
            keys += [elsewhere] if elsewhere != keys[0] else []
        if changed and self.questionnaire.respondent == "evaluator":  # It reads the input, not the text.
            request = request._replace(input=changed_data(request.input, redaction.redact))
        return request._replace(rendered=rendered), keys

    def older_keys(self, given: Request) -> list[str]:
        """Format 1 has recordings under the instructions as they were written, and of messages as JSON."""
        written, rendered = self._written, given.rendered
        if rendered.verbatim is not None:
            return [written.key(self._redaction.redact(rendered.verbatim))]
        return [] if self.questionnaire is written else [written.key(self._redaction.redact_input(rendered).state)]

    def check_questions(self) -> None:
        """Raise `SecretFound` if the instructions or the questions hold one."""
        self._redaction.refuse_secret(self.questionnaire.instructions or "", "The judge's `instructions=`")
        map_text(self.questionnaire.questions, self._checked_question)

    def _checked_question(self, text: str) -> str:
        self._redaction.refuse_secret(text, "One of the judge's questions")
        return text

    def refused(self, request: Request, error: Exception) -> Response:
        """The response to a request that was not put, with text that a report may show."""
        hide, rendered = self._redaction.hide, request.rendered
        shown = rendered.with_text_changed(hide) if rendered.sections else RenderedInput(hide(rendered.text))
        # Its own key, or a report would take it for the judgement of the masked text.
        key = self.questionnaire.key({"refused": shown.state} if isinstance(error, SecretFound) else rendered.state)
        return Response(shown, key, "failed", error=error)

    def _redacted_questionnaire(self) -> Questionnaire:
        instructions = self._written.instructions
        return self._written.with_instructions(instructions and self._redaction.redact(instructions))
