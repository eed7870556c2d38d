"""How our errors appear in a test's report."""

import os
from pathlib import Path

import pytest

from ..common.errors import EvalrError

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"


def hide_our_frames(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    """End the traceback where the user's code called ours, unless the user's code is what raised."""
    if not isinstance(excinfo.value, EvalrError | AssertionError):
        return
    links = [excinfo.tb]
    while (following := links[-1].tb_next) is not None:
        links.append(following)
    codes = [link.tb_frame.f_code for link in links]
    called = [
        i for i, code in enumerate(codes) if code.co_filename.startswith(_PACKAGE) and "pytest_" not in code.co_name
    ]
    if called and called[0] > 0 and called[-1] == len(codes) - 1:
        links[called[0] - 1].tb_next = None
        excinfo.traceback = excinfo.traceback[: called[0]]


def fail_report(report: pytest.TestReport, failure: Exception, call: pytest.CallInfo[None]) -> None:
    """A judgement was not made. Catching the error, skipping and `xfail` do not make up for that."""
    text = f"{type(failure).__name__}: {failure}"
    if not report.failed:
        report.outcome, report.longrepr = "failed", text
        vars(report).pop("wasxfail", None)
    elif call.excinfo is None or str(failure).partition("\n")[0] not in str(call.excinfo.value):
        report.sections.append(("Not judged", text))
