"""The systems that find MWEs, each with its training."""
