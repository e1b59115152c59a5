"""What depends on the language: codes, facts, spelling, splitting, lemmas and names."""
