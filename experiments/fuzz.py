#!/usr/bin/env python3
"""Coverage-guided fuzzing of the cupt reader, with the writer and the validator behind it.

Needs `pip install atheris`. Arguments go to libFuzzer: experiments/fuzz.py -max_total_time=600
"""

import gzip
import logging
import lzma
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["travis"]):
    from travis.errors import TravisError
    from travis.formats.cupt.reader import read_cupt
    from travis.formats.cupt.validation import find_problems
    from travis.formats.cupt.writer import format_cupt

SEED = (
    "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n"
    "# source_sent_id = . . 1\n"
    "1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_\t*\n"
    "1\tde\tde\tADP\t_\t_\t2\tcase\t_\t_\t1:VID;2:IAV\n"
    "2\tlé\tle\tDET\t_\t_\t0\troot\t_\t_\t1\n"
    "2.1\tx\t_\t_\t_\t_\t_\t_\t_\t_\t*\n\n"
    "# global.columns = FORM PARSEME:MWE ID\r\n# sent_id = 2\r\n#\t1:A\t1\r\n\r\n"
    "# global.columns = ID FORM\n1\ta"
)


def check(folder: Path, data: bytes) -> None:
    source, copy = folder / "in.cupt", folder / "out.cupt"
    source.write_bytes(data)
    list(find_problems(source))
    try:
        sentences = list(read_cupt(source))
    except TravisError:
        return
    if sentences and not data.startswith((b"\x1f\x8b", b"\xfd7z", b"\xff\xfe", b"\xfe\xff")):
        assert "".join(format_cupt(sentences)) == data.decode("utf-8-sig")
    copy.write_bytes("".join(format_cupt(sentences, complete=True)).encode())
    assert [(s.words, s.mwes) for s in read_cupt(copy)] == [(s.words, s.mwes) for s in sentences]


def main() -> None:
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        folder, plain = Path(name), SEED.encode()
        (folder / "seeds").mkdir()
        seeds = [plain, SEED.encode("utf-16"), gzip.compress(plain), lzma.compress(plain)]
        for number, seed in enumerate([*seeds, plain.split(b"\n", 1)[1]]):
            (folder / "seeds" / str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, str(folder / "seeds")], lambda data: check(folder, data))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
