"""Asking a model. A replay imports none of this, and so neither pydantic-ai nor an event loop."""

from ...common.frozen_time import allow_frozen_imports

allow_frozen_imports()
