"""Verdicts, fields, questions and answers. Needs only pydantic."""
