"""Logits to MWEs: propose candidates, describe them, score them, select among them."""
