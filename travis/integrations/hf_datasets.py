"""Annotated files as a `datasets.Dataset`."""

from datasets import Dataset

from travis.formats.inputs import read_sentences
from travis.formats.rows import features, row_of
from travis.support.files import PathLike


def load_dataset(path: PathLike) -> Dataset:
    """One row for each sentence. `tags` (layered) and `mwes` are None where it is not annotated."""
    rows, columns = list(map(row_of, read_sentences(path))), features()
    return Dataset.from_dict({name: [row[name] for row in rows] for name in columns}, columns)
