"""Recording the HTTP calls of the application under test."""
