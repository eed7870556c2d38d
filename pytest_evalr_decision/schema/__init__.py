"""Verdict types: their fields, the questions that they ask, and reading the answers. Needs only pydantic."""
