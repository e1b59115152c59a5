"""Sizes past which input is refused, so that a damaged or hostile file cannot exhaust memory."""

LINE_CHARACTERS = 1_000_000
SENTENCE_WORDS = 25_000
SENTENCE_LINES = 100_000
SENTENCE_CHARACTERS = 16_000_000
SENTENCE_MWES = 12_500
MWES_PER_WORD = 100
