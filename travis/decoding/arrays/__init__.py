"""Decoding many sentences at once. The sources beside this package are its plain reference."""
