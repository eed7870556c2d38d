"""The errors that users meet. Each message names the cause and the cure."""

OUTSIDE_A_TEST = (
    "Under pytest a judge is recorded, so it can be called only by a test, a fixture or a test module. "
    "Move the call into a fixture."
)
NO_TRUTH_VALUE = (
    "A verdict is neither true nor false, so `assert judge(x)` and `if verdict` would check nothing. Say what you "
    "expect: assert_verdict(verdict, field=True), with no `assert` before it."
)


class EvalrError(Exception):
    """The base of this package's errors. Under pytest they are shown without a traceback through the plugin."""

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "pytest_evalr_decision"  # The name that a failure shows is the one to import.


class UnsupportedField(EvalrError, TypeError):
    """A verdict type has a field that cannot be judged."""


class InvalidInput(EvalrError, ValueError):
    """What was given to judge is empty, too long or of the wrong type."""


class InvalidUse(EvalrError, ValueError):
    """A setting or an assertion makes no sense, whatever the model answers."""


class InvalidLabels(EvalrError, ValueError):
    """Labelled examples cannot be read."""


class CalibrationError(EvalrError):
    """No thresholds could be fitted."""


class HandOff(EvalrError):
    """An evaluator declines to give a verdict, so that another may."""


class NotJudged(EvalrError):
    """A judgement was not made. The test that wanted it fails, even if it catches this."""

    def __init__(self, message: object, cause: str | None = None) -> None:
        super().__init__(message)
        self._cause = cause

    @property
    def cause(self) -> str:
        """One line that is the same for every judgement that failed for this reason."""
        return self._cause or str(self).partition("\n")[0]


class MissingRecording(NotJudged):
    """The cassette has no answer for this input and these questions."""


class SecretFound(NotJudged):
    """Text that would be sent or stored holds a secret."""


class ServiceError(NotJudged):
    """The model could not be asked."""


class InvalidAnswer(NotJudged):
    """The answers do not fit the questions, or the verdict type rejects them."""


class BrokenFile(NotJudged):
    """A cassette or a thresholds file cannot be read or written."""


class StaleThresholds(NotJudged):
    """The committed thresholds are missing, or were fitted on another judge than this one."""
