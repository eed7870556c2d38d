"""A run's modes, and the settings that hold unless it has others."""

from typing import Literal, TypeAlias

Mode: TypeAlias = Literal["replay", "record", "rerecord", "live"]

DEFAULT_CONCURRENCY = 8
DEFAULT_TIMEOUT = 30.0
DEFAULT_MIN_CONFIDENCE = 0.7
"""The threshold that an assertion applies to a field that has no other."""
DEFAULT_SNAPSHOT_TOLERANCE = 0.1
