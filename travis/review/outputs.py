"""The files that a review keeps up to date beside its store."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from travis.errors import TravisError
from travis.formats.cupt.writer import format_cupt
from travis.review.store import Store
from travis.support.files import write_text

log = logging.getLogger(__name__)

CORPUS, EXCLUDED = "reviewed.cupt", "exclude.txt"


def write_outputs(store: Store, folder: Path) -> None:
    write_text(folder / CORPUS, format_cupt(store.sentences(), complete=True))
    write_text(
        folder / EXCLUDED, (f"{line}\n" for line in ("expression", *store.rejected_expressions()))
    )


@contextmanager
def keeping_outputs(store: Store, folder: Path) -> Iterator[threading.Event]:
    """Rewrites them soon after the event is set, and at the end."""
    changed, ended = threading.Event(), threading.Event()

    def keep() -> None:
        while changed.wait() and not ended.is_set():
            changed.clear()
            started = time.monotonic()
            try:
                write_outputs(store, folder)
            except (OSError, TravisError) as error:
                log.warning("the decisions are saved, but their files are not: %s", error)
            # A large review must not spend its time on this.
            ended.wait(5 * (time.monotonic() - started))

    write_outputs(store, folder)
    (writer := threading.Thread(target=keep, daemon=True)).start()
    try:
        yield changed
    finally:
        ended.set()
        changed.set()
        writer.join()
        write_outputs(store, folder)
