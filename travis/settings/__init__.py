"""The systems' settings, and the files that hold them."""
