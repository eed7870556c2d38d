"""Any language model that pydantic-ai knows, as a decision model: `logprobs:<name>` and `votes:<name>`."""
