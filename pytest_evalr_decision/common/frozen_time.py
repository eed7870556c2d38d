"""Asking a model while a test has stopped the clock with freezegun, which stops it for every thread."""

import sys
import time
from contextlib import suppress


def monotonic() -> float:
    """`time.monotonic()`, running."""
    now: float = getattr(sys.modules.get("freezegun.api"), "real_monotonic", time.monotonic)()
    return now


def allow_frozen_imports() -> None:
    """Let pydantic take freezegun's classes for dates, as the clients' models need when first imported under it."""
    if api := sys.modules.get("freezegun.api"):
        for fake, kind in ((api.FakeDatetime, "datetime"), (api.FakeDate, "date")):
            fake.__get_pydantic_core_schema__ = staticmethod(lambda source, handler, kind=kind: {"type": kind})


def spare_local_models() -> None:
    """freezegun reads every attribute of every module, which makes transformers import all of its architectures."""
    with suppress(ImportError):
        import freezegun

        freezegun.configure(extend_ignore_list=["torch", "transformers"])
