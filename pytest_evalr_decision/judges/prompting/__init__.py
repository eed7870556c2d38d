"""Putting a decision's questions to a language model, on this machine or behind an API, and reading its answers."""
