"""The environment variables and options that a recording was made under. Only a run under the same can call it unused.

A line lists its conditions as `"under":["","WORSE_BOT=6b86b2"]`: each names the switches that were set, with a hash of
their values.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from ..common.text import compact_json, digest
from .project_source import ProjectSource

_MODEL_OPTION = "--evalr-model"
_BEFORE_REQUEST = r'(?:,"under":(\[[^]]*\]))?(?=,"request":\{)'


class Condition:
    """This run's.

    Args:
        source: Says which variables and options matter to the project.
        options: The test runner's options, by their Python names.
    """

    def __init__(self, source: ProjectSource, options: Mapping[str, object]) -> None:
        self.source = source
        self._options = options
        self._environment = dict(os.environ)  # As it is before any test changes it.

    @cached_property
    def text(self) -> str:
        return " ".join(filter(None, map(self._setting, sorted({_MODEL_OPTION, *self.source.switches}))))

    def holds(self, condition: str) -> bool:
        """Whether the switches that it names are set the same way now. This reads no source."""
        return all(self._setting(setting.partition("=")[0]) == setting for setting in condition.split())

    def is_same(self, condition: str) -> bool:
        """Whether it is this one, leaving out the switches that the project no longer has."""
        switches = {_MODEL_OPTION, *self.source.switches}
        return [setting for setting in condition.split() if setting.partition("=")[0] in switches] == self.text.split()

    def _setting(self, name: str) -> str | None:
        value = self._options.get(name[2:].replace("-", "_")) if name[0] == "-" else self._environment.get(name)
        return f"{name}={digest(str(value), 6)}" if value else None


def conditions_of(line: str) -> list[str]:
    """Empty for a line from before conditions were stored."""
    found = re.search(_BEFORE_REQUEST, line)
    return json.loads(found[1]) if found and found[1] else []


def with_conditions(line: str, conditions: Iterable[str]) -> str:
    return re.sub(_BEFORE_REQUEST, lambda _: f',"under":{compact_json(sorted(set(conditions)))}', line, count=1)
