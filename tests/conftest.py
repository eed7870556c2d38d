import importlib
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from support.browser import browser  # noqa: F401 - A fixture.
from support.project import Project
from support.standin import KEY, StandIn

import pytest_evalr_decision

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parent.parent.parent / "shared" / "data"


def pytest_itemcollected(item):
    """A judge that one of these tests builds itself is under test, and talks to a stand-in."""
    item.add_marker(pytest.mark.evalr_unrecorded)


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    for name in list(os.environ):
        if name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYDANTIC_AI_NO_BANNER", "1")


@pytest.fixture(scope="session")
def _imported():
    """pytester forgets the modules that a run imports, and some of them cannot be imported twice."""
    root = Path(pytest_evalr_decision.__file__).parent
    for file in root.rglob("*.py"):
        if "local" not in file.parts:
            importlib.import_module(
                ".".join(file.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
            )
    for name in ("pydantic_ai.models.typesafe", "pydantic_ai.providers.typesafe", "genai_prices.data", "yaml", "vcr"):
        importlib.import_module(name)


@pytest.fixture
def jev(monkeypatch):
    """The stand-in, which every TypeSafe client of the test reaches in place of the service."""
    with StandIn() as stand_in:
        monkeypatch.setenv("TYPESAFE_BASE_URL", stand_in.url)
        yield stand_in


@pytest.fixture
def online(jev, monkeypatch):
    """The stand-in, with its key set, for judges that are used without the plugin."""
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    return jev


@pytest.fixture
def project(_imported, pytester, jev, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # A module may be edited twice within a second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return Project(pytester, jev)


@pytest.fixture
def shared_data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return DATA
