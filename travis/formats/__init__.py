"""The file formats: each a reader and a writer."""
