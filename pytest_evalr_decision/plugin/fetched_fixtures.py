"""Shared fixtures that a marked test gets by `getfixturevalue`, which pytest does not list ahead of the test."""

import inspect
from collections.abc import Generator
from typing import Any

import pytest

from ..cassettes.http.clients.exchange import Switch
from ..cassettes.http.clients.patch import Patch


def names_fetched_by(item: pytest.Item) -> set[str]:
    """The strings that the test or its fixtures may give to `getfixturevalue`, as far as their code shows."""
    definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    functions = [getattr(item, "function", None), *(each[-1].func for each in definitions.values() if each)]
    codes = [getattr(inspect.unwrap(function), "__code__", None) for function in functions if function]
    fetching = [code for code in codes if code and "getfixturevalue" in code.co_names]
    parameters = getattr(getattr(item, "callspec", None), "params", {}) if fetching else {}
    given = [*parameters.values(), *(constant for code in fetching for constant in code.co_consts)]
    return {name for name in given if isinstance(name, str)}


class UnrecordedFixtures:
    """Those that reached a server for an unmarked test. A marked test must not get what they fetched."""

    def __init__(self, switch: Switch) -> None:
        self._switch = switch
        self._reached: dict[str, tuple[object, set[tuple[str, ...]]]] = {}
        """By each one's name: its value, and the names of each host."""
        self.patch = Patch(pytest.FixtureRequest, "getfixturevalue", self._fetch)

    def watch(
        self, fixturedef: pytest.FixtureDef[Any], setup: Generator[None, object, object]
    ) -> Generator[None, object, object]:
        outer, reached = self._switch.reached, set[tuple[str, ...]]()
        self._switch.reached = reached
        try:
            value = yield from setup
        finally:
            self._switch.reached = outer
        if reached:
            self._reached[fixturedef.argname] = (value, reached)
            fixturedef.addfinalizer(lambda: self._reached.pop(fixturedef.argname, None))
        return value

    def _fetch(self, real: Any, request: pytest.FixtureRequest, argname: str) -> Any:
        __tracebackhide__ = True
        value = real(request, argname)
        held, hosts = self._reached.get(argname, (None, ()))
        for names in sorted(hosts) if held is value else ():
            if recorder := self._switch.recorder_for(*names):
                cure = f'Name it in the test\'s arguments, or in `@pytest.mark.usefixtures("{argname}")`'
                recorder.refuse(names[0], f"gets the fixture {argname}, and with it an unmarked test's calls", cure)
        return value
