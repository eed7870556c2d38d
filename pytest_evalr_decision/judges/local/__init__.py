"""A keyless decision model on transformers."""
