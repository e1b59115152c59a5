"""Locating, downloading, splitting and mixing corpora."""
