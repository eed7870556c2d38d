"""The evaluators: decision models, language models, and one behind the other."""
