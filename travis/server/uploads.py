"""A document that was sent to the server, as sentences."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from travis.errors import InputError
from travis.sentence import Sentence
from travis.server.schemas import FileQuery
from travis.support import limits
from travis.systems.identifier import Identifier


def read_upload(model: Identifier, content: bytes, query: FileQuery) -> list[Sentence]:
    """Of the sender's name only the suffix is used, and errors name no path of the server."""
    suffix = re.search(r"\.\w{1,10}(\.gz|\.xz)?$|$", query.name, re.ASCII)
    sentences, characters = [], 0
    with TemporaryDirectory(prefix="travis-") as folder:
        (path := Path(folder, f"upload{suffix[0] if suffix else ''}")).write_bytes(content)
        try:
            options = {"column": query.column, "encoding": query.encoding}
            for sentence in filter(len, model.read(path, None, query.lang, **options)):
                sentences.append(sentence)
                characters += sum(map(len, sentence.words))
                if characters > limits.QUEUED_CHARACTERS:
                    limit = f"{limits.QUEUED_CHARACTERS:,} characters"
                    raise InputError(f"over the limit of {limit}; use travis extract")
        except InputError as error:
            raise InputError(error.cause, query.name, error.line) from error
    return sentences
