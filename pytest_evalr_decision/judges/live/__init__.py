"""Asking a model. A replay imports none of this, and so neither pydantic-ai nor an event loop."""
