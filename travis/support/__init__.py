"""Plumbing: files, lines, limits, interrupts, registries, tables and logistic regression."""
