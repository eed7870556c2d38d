"""The run's records, shown in a terminal, a pull request and a browser."""
