"""A decision model that runs on this machine: `local:<Hugging Face id or folder>`."""
