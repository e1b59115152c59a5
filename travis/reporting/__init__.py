"""Drawings of sentences and the HTML report."""
