"""All that changes during a test run: cassettes, modes, labels, fits and records. It knows nothing of pytest."""
