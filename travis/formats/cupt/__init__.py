"""The cupt format, and the CoNLL-U that it extends."""
