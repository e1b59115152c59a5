"""Expressions seen in training, and their matches in a sentence."""
