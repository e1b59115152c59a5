"""The fine-tuned encoder: subwords, back ends and decoding."""
