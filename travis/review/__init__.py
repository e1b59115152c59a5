"""Correcting predictions: the decisions, their store, and the files made from them."""
