"""What the plugin keeps on pytest's config. The two working objects are made on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .collector import Collector
    from .options import Settings
    from .runtime import Runtime

SETTINGS: pytest.StashKey[Settings] = pytest.StashKey()
COLLECTED: pytest.StashKey[list[pytest.Item]] = pytest.StashKey()
CURRENT: pytest.StashKey[pytest.Item] = pytest.StashKey()
RUNTIME: pytest.StashKey[Runtime] = pytest.StashKey()
COLLECTOR: pytest.StashKey[Collector] = pytest.StashKey()


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def collector_of(config: pytest.Config) -> Collector | None:
    """The object that ends the run. An xdist worker has none."""
    if COLLECTOR not in config.stash and not is_worker(config):
        from .collector import Collector

        config.stash[COLLECTOR] = Collector(config)
        config.pluginmanager.register(config.stash[COLLECTOR], "evalr-collector")
    return config.stash.get(COLLECTOR, None)


def runtime_of(config: pytest.Config) -> Runtime:
    """The object that serves this process's tests."""
    if RUNTIME not in config.stash:
        from .runtime import Runtime

        config.stash[RUNTIME] = Runtime(config, collector_of(config))
        config.pluginmanager.register(config.stash[RUNTIME], "evalr-runtime")
    return config.stash[RUNTIME]
