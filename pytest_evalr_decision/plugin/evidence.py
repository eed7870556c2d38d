"""What a pytest session shows about which tests ran, for deciding which recordings are unused."""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

import pytest

from ..cassettes.prune import Evidence

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path


def collected_tests(items: list[pytest.Item]) -> dict[Path, list[str]]:
    """The id of every test that was collected, deselected or not, by module."""
    tests: dict[Path, list[str]] = defaultdict(list)
    for path, of_module in groupby(items, attrgetter("path")):
        tests[path] += [item.nodeid for item in of_module]
    return dict(tests)


def evidence_of(config: pytest.Config, collected: Mapping[Path, list[str]]) -> Evidence | None:
    """The session's evidence, or `None` if pytest may have left tests out without saying so."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or config.getoption("lf", False) or config.getoption("pyargs", False):
        return None
    passed, doubtful, kinds = set(), set(), (pytest.TestReport, pytest.CollectReport)
    for reports in reporter.stats.values():
        for report in reports:
            if isinstance(report, kinds):
                if report.outcome != "passed" or hasattr(report, "wasxfail"):
                    doubtful.add(report.nodeid.partition("::")[0])
                elif report.when == "call":
                    passed.add(report.nodeid)
    base = config.rootpath if config.args_source == pytest.Config.ArgsSource.TESTPATHS else config.invocation_params.dir
    targets = [((base / arg.partition("::")[0]).resolve(), "::" in arg) for arg in config.args]
    narrowed = {path for path, by_name in targets if by_name}
    complete = {
        module: passed.issuperset(tests)
        and tests[0].partition("::")[0] not in doubtful
        and not (narrowed and module.resolve() in narrowed)
        for module, tests in collected.items()
    }
    uncollectable = {config.rootpath / name: False for name in doubtful if name.endswith(".py")}
    return Evidence(uncollectable | complete, roots=[path for path, _ in targets if path.is_dir()])


def why_partial(session: pytest.Session, *, lost_worker: bool) -> str | None:
    """Why the run did not finish, if it did not."""
    if session.shouldfail or session.shouldstop:
        return str(session.shouldfail or session.shouldstop)
    if lost_worker:
        return "a worker crashed"
    finished = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
    return None if session.exitstatus in finished else "it was interrupted"
