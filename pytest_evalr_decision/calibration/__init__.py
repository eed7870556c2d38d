"""Agreement with people's labels: measuring it, and fitting thresholds to it."""
