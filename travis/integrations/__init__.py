"""Adapters for spaCy, evaluate and datasets."""
