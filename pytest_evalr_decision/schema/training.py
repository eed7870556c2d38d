"""The record of how an evaluator's thresholds were fitted."""

from pydantic import BaseModel, ConfigDict, JsonValue


class DatasetRef(BaseModel):
    """A dataset, without its examples."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    version: str
    size: int


class Training(BaseModel):
    """How an evaluator was calibrated."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    optimizer: str
    settings: dict[str, JsonValue] = {}
    base_version: str
    """The version of the evaluator before the fit."""
    train: DatasetRef
    validation: DatasetRef
    score_before: float | None
    """Agreement on the validation rows that the evaluator was sure of, averaged over the fields."""
    score_after: float | None
    results: dict[str, JsonValue] = {}
    """`boolean_threshold`, `min_confidence`, `coverage_before`, `coverage_after`, and each field's own in `fields`."""
