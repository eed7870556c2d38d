"""When a request to a model fails: whether to try again, and what to tell the user."""
