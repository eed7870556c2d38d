"""Loading this package from the bytecode that pip compiled.

pytest rewrites the assertions of every module that a plugin ships. Ours have none to explain, and on a fresh CI
machine, or wherever Python may write no bytecode, rewriting them would take longer than a thousand replayed judgements.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

_OURS = f"{__name__.partition('.')[0]}."


class _PlainFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith(_OURS) else None


def skip_assertion_rewriting() -> None:
    """Find our modules before pytest's import hook does."""
    sys.meta_path.insert(0, _PlainFinder)
