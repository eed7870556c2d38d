"""Regression-test LLM output with a recorded, calibrated decision-model judge."""
