"""How our errors appear in a test's report."""

import os
from itertools import count
from pathlib import Path
from types import CodeType

import pytest

from ..common.errors import EvalrError
from ..common.text import printable

PACKAGE_FOLDER = f"{Path(__file__).parent.parent}{os.sep}"
_RUNNER = ("_pytest", "pluggy")


def hide_our_frames(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    """End the traceback where the user's code called ours, unless the user's code is what raised."""
    if not isinstance(excinfo.value, EvalrError | AssertionError):
        return
    links = [excinfo.tb]
    while (following := links[-1].tb_next) is not None:
        links.append(following)
    codes = [link.tb_frame.f_code for link in links]
    called = [
        i for i, code in enumerate(codes) if code.co_filename.startswith(PACKAGE_FOLDER) and not _wraps_tests(code)
    ]
    if called and called[0] > 0 and called[-1] == len(codes) - 1:
        links[called[0] - 1].tb_next = None
        # pytest drops its own frames too, but slowly enough to matter when thousands of tests miss.
        runner = [i for i in range(called[0] - 1) if links[i].tb_frame.f_globals.get("__package__") in _RUNNER]
        excinfo.traceback = excinfo.traceback[next(i for i in count() if i not in runner) : called[0]]


def _wraps_tests(code: CodeType) -> bool:
    return "pytest_" in code.co_name or code.co_qualname.startswith("ApplicationCalls.")


def fail_report(report: pytest.TestReport, failure: Exception, call: pytest.CallInfo[None]) -> None:
    """A judgement was not made. Catching the error, skipping and `xfail` do not make up for that."""
    text = f"{type(failure).__name__}: {failure}"
    if not report.failed:
        report.outcome, report.longrepr = "failed", text
        vars(report).pop("wasxfail", None)
    elif call.excinfo is None or str(failure).partition("\n")[0] not in str(call.excinfo.value):
        report.sections.append(("Not judged", text))


def add_to_junit(config: pytest.Config, failures: list[str]) -> None:
    """Show what fails the run, though no test does, as a failed case in the JUnit XML and nowhere else."""
    manager = config.pluginmanager
    others = [plugin for plugin in manager.get_plugins() if type(plugin).__name__ != "LogXML"]
    log_report = manager.subset_hook_caller("pytest_runtest_logreport", others)
    case, location = "evalr::run", ("evalr", None, "run")
    log_report(report=pytest.TestReport(case, location, {}, "failed", printable("\n\n".join(failures)), "call"))
    log_report(report=pytest.TestReport(case, location, {}, "passed", None, "teardown"))
