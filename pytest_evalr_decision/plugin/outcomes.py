"""pytest's own results, as the reports may show them."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..common.text import shortened
from ..inputs.redaction import Redaction
from ..inputs.secrets import redact_secrets
from ..report.result import TEST_OUTCOMES, FailedTest, PytestResults

if TYPE_CHECKING:
    import pytest

    from ..session.session import Session

_MEMBER = "evalr_outcome"
_MESSAGE_LENGTH = 6000


def mark_outcome(report: pytest.TestReport, error: BaseException | None, session: Session) -> None:
    """Note on a failed test's report what may be shown of it. Only the process that ran it has its hooks."""
    message = _message(report, session.caller.redaction, session) if report.failed else ""
    vars(report)[_MEMBER] = [session.log.test, None if error is None else type(error).__name__, message]


def pytest_results(config: pytest.Config, session: Session) -> PytestResults | None:
    """The results that pytest's last line counts, if it has one."""
    if (reporter := config.pluginmanager.get_plugin("terminalreporter")) is None:
        return None

    def shown(report: Any) -> tuple[str, str | None, str]:
        if marked := vars(report).get(_MEMBER):
            return tuple(marked)
        # A module that could not be collected, a test that never began, or one that its worker died in.
        hooks = config.hook.pytest_evalr_redact.get_hookimpls()
        redaction, test = Redaction([hook.function for hook in hooks], session.settings.not_secret), report.nodeid
        if session.settings.detailed:
            test = _hidden(test, redaction) or redact_secrets(test.partition("[")[0])
        return test, None, _message(report, redaction, session)

    failed: dict[tuple[str, str], FailedTest] = {}
    for outcome in ("failed", "error"):
        for test, error, message in map(shown, reporter.stats.get(outcome, ())):
            failed.setdefault((test, outcome), FailedTest(test, outcome, error, message))
    counts = {outcome: len(reporter.stats.get(outcome, ())) for outcome in TEST_OUTCOMES}
    xfailed = {shown(report)[0] for report in reporter.stats.get("xfailed", ())}
    return PytestResults(counts, [failed[name] for name in sorted(failed)], sorted(xfailed))


def _message(report: Any, redaction: Redaction, session: Session) -> str:
    """The error without its traceback, its colours or this machine's paths."""
    if not session.settings.detailed:
        return ""
    crash = getattr(report.longrepr, "reprcrash", None)
    text = re.sub(r"\x1b\[[\d;]*m", "", crash.message if crash else report.longreprtext)
    if not crash:
        text = "\n".join(re.findall(r"(?m)^E {1,7}(.*)", text)) or text
    text = text.removeprefix("pytest_evalr_decision.").replace(f"{session.settings.root}{os.sep}", "")
    return shortened(_hidden(text, redaction), _MESSAGE_LENGTH)


def _hidden(text: str, redaction: Redaction) -> str:
    with suppress(Exception):  # A hook that raises cannot say what to hide, so nothing is shown.
        return redaction.hide(text)
    return ""
