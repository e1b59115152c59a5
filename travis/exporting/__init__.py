"""A trained tagger to ONNX."""
