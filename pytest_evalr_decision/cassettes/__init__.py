"""Cassettes: what is stored, how it is found again, and when the model is asked."""
