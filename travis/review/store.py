"""A review in SQLite. Each decision is one transaction, on disk before it returns."""

import io
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

from travis.errors import TravisError, UsageError, summarise
from travis.formats.cupt.reader import read_table
from travis.formats.cupt.writer import format_cupt
from travis.review.decisions import DECIDED, Edit, State, apply_edit, check_category
from travis.sentence import Sentence, Token
from travis.support.files import staged_file

FORMAT_VERSION = 2
FILE = "review.sqlite"
_SCHEMA = """
CREATE TABLE facts (json TEXT NOT NULL);
CREATE TABLE sentences (
    id INTEGER PRIMARY KEY, source TEXT, language TEXT, tokens TEXT, cupt TEXT, doubt REAL,
    state TEXT, done INTEGER, version INTEGER DEFAULT 0, rank INTEGER
);
CREATE INDEX by_rank ON sentences (rank);
CREATE INDEX by_done ON sentences (done, rank);
CREATE TABLE hits (expression TEXT, sentence INTEGER, item INTEGER, status TEXT, confidence REAL);
CREATE INDEX by_expression ON hits (expression);
CREATE INDEX by_sentence ON hits (sentence);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, made TEXT DEFAULT CURRENT_TIMESTAMP, label TEXT,
    before TEXT, undone INTEGER DEFAULT 0
);
"""
# What version 2 adds: the expressions that are never to be marked, and how each output was left.
_ADDED = (
    "CREATE TABLE barred (expression TEXT PRIMARY KEY)",
    "CREATE TABLE written (name TEXT PRIMARY KEY, content BLOB)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Stale(TravisError):
    """The page that asks has not seen the latest decision."""


class Start(NamedTuple):
    """A sentence as a review begins with it."""

    source: str
    sentence: Sentence
    state: State
    doubt: float


class Row(NamedTuple):
    id: int
    rank: int
    version: int
    source: str
    sentence: Sentence
    state: State


def create_store(path: Path, starts: Iterable[Start], facts: dict[str, Any]) -> None:
    try:
        _fill(path, starts, facts)
    except sqlite3.Error as error:
        raise TravisError(f"{path}: the review cannot be written ({summarise(error)})") from error


def _fill(path: Path, starts: Iterable[Start], facts: dict[str, Any]) -> None:
    rows, others = tee(start for start in starts if start.sentence.tokens)
    blind = (start.sentence.without_annotation() for start in others)
    with staged_file(path) as staging, closing(sqlite3.connect(staging)) as database, database:
        database.executescript(_SCHEMA + ";".join(_ADDED))
        number = 0
        for number, (start, cupt) in enumerate(
            zip(rows, format_cupt(blind, complete=True), strict=False), 1
        ):
            tokens = json.dumps([token[:3] for token in start.sentence.tokens])
            database.execute(
                "INSERT INTO sentences (id, source, language, tokens, cupt, doubt) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (number, start.source, start.sentence.language, tokens, cupt, start.doubt),
            )
            _write(database, number, start.state)
        if not number:
            raise TravisError("the input has no sentence to review")
        order = database.execute("SELECT id FROM sentences ORDER BY doubt DESC, id").fetchall()
        database.executemany(
            "UPDATE sentences SET rank = ? WHERE id = ?",
            ((n, i) for n, (i,) in enumerate(order, 1)),
        )
        database.execute("INSERT INTO facts VALUES (?)", [json.dumps(facts)])


def _write(database: sqlite3.Connection, number: int, state: State) -> None:
    database.execute(
        "UPDATE sentences SET state = ?, done = ?, version = version + 1 WHERE id = ?",
        (state.model_dump_json(), state.done, number),
    )
    database.execute("DELETE FROM hits WHERE sentence = ?", [number])
    database.executemany(
        "INSERT INTO hits VALUES (?, ?, ?, ?, ?)",
        ((i.expression, number, n, i.status, i.confidence) for n, i in enumerate(state.items)),
    )


def _row(database: sqlite3.Connection, column: str, value: int) -> Row:
    fields = "id, rank, version, source, language, tokens, state"
    query = f"SELECT {fields} FROM sentences WHERE {column} = ?"
    if not (found := database.execute(query, [value]).fetchone()):
        raise UsageError("the review has no such sentence")
    number, rank, version, source, language, tokens, state = found
    sentence = Sentence(tuple(Token(*token) for token in json.loads(tokens)), language=language)
    return Row(number, rank, version, source, sentence, State.model_validate_json(state))


def _upgrade(database: sqlite3.Connection) -> None:
    """From version 1, which barred what had every hit rejected, and listed no doubtful hits."""
    if database.execute("PRAGMA user_version").fetchone()[0] == FORMAT_VERSION:
        return
    for statement in _ADDED:
        database.execute(statement)
    database.execute(
        "INSERT INTO barred "
        "SELECT expression FROM hits GROUP BY expression HAVING min(status = 'rejected')"
    )
    for number, state in database.execute("SELECT id, state FROM sentences").fetchall():
        _write(database, number, State.model_validate_json(state))


class Store:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as database:
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise TravisError(
                    f"{path}: written in format {version} by a newer release; upgrade travis"
                )
            self.facts: dict[str, Any] = json.loads(
                database.execute("SELECT json FROM facts").fetchone()[0]
            )
        if version < FORMAT_VERSION:
            with self._open(writing=True) as database:
                _upgrade(database)

    @contextmanager
    def _open(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield database
        except sqlite3.Error as error:
            raise TravisError(
                f"{self._path}: the review cannot be used ({summarise(error)})"
            ) from error

    def _query(self, query: str, *values: object) -> list[Any]:
        with self._open() as database:
            return database.execute(query, values).fetchall()

    def at_rank(self, rank: int) -> Row:
        """Rank 1 is the least certain."""
        with self._open() as database:
            return _row(database, "rank", rank)

    def next_open(self, after: int) -> int | None:
        """The rank of the next sentence that is not done, going round at the end."""
        query = "SELECT min(rank) FROM sentences WHERE done = 0 AND rank > ?"
        return self._query(query, after)[0][0] or self._query(query, 0)[0][0]

    def progress(self) -> dict[str, Any]:
        ((total, done),) = self._query("SELECT count(*), sum(done) FROM sentences")
        last = self._query(
            "SELECT id, label FROM decisions WHERE NOT undone ORDER BY id DESC LIMIT 1"
        )
        return {
            "total": total,
            "done": done,
            "last": {"id": last[0][0], "label": last[0][1]} if last else None,
        }

    def expressions(self) -> list[tuple[str, int, int]]:
        """Each with its number of hits, and of undecided ones. The least certain come first."""
        return self._query(
            "SELECT expression, count(*), sum(status NOT IN (?, ?, ?)) FROM hits "
            "GROUP BY expression ORDER BY min(status = 'doubtful'), "
            "avg(coalesce(confidence, status != 'disputed')), count(*) DESC, expression",
            *DECIDED,
        )

    def hits(self, expression: str, most: int) -> list[tuple[Row, int]]:
        query = (
            "SELECT sentence, item FROM hits WHERE expression = ? ORDER BY sentence, item LIMIT ?"
        )
        with self._open() as database:
            found = database.execute(query, (expression, most)).fetchall()
            return [(_row(database, "id", number), item) for number, item in found]

    def edit(self, rank: int, version: int, edit: Edit) -> None:
        def change(row: Row) -> str:
            if row.version != version:
                raise Stale("this sentence was changed elsewhere, and is now shown as it is")
            return apply_edit(row.state, edit, row.sentence)

        with self._open(writing=True) as database:
            _decide(database, [_row(database, "rank", rank)], change)

    def edit_all(self, expression: str, edit: Edit) -> None:
        """Accept or reject the undecided hits, or give a category to all that are not rejected."""
        if edit.action not in ("accept", "reject", "category"):
            raise UsageError("all hits can be accepted, rejected or given a category")
        if edit.action == "category":
            check_category(edit.category)
        spared = ["rejected", "literal", "doubtful" if edit.action == "category" else "accepted"]

        def change(row: Row) -> str:
            for index, item in enumerate(row.state.items):
                if item.expression == expression and item.status not in spared:
                    apply_edit(row.state, edit.model_copy(update={"item": index}), row.sentence)
            return f"{edit.action.replace('category', 'recategorise')} all of “{expression}”"

        query = (
            "SELECT DISTINCT sentence FROM hits WHERE expression = ? AND status NOT IN (?, ?, ?)"
        )
        with self._open(writing=True) as database:
            if not (numbers := database.execute(query, (expression, *spared)).fetchall()):
                raise UsageError("each hit has been decided; change them one by one, or undo")
            _decide(database, [_row(database, "id", number) for (number,) in numbers], change)

    def undo(self, decision: int) -> int:
        """Take back the latest decision, if it is that one. Gives the rank of its sentence."""
        query = "SELECT id, before FROM decisions WHERE NOT undone ORDER BY id DESC LIMIT 1"
        with self._open(writing=True) as database:
            last = database.execute(query).fetchone()
            if not last or last[0] != decision:
                raise Stale("a later decision was made elsewhere; Undo now names that one")
            for number, state in json.loads(last[1]):
                _write(database, number, State.model_validate(state))
            database.execute("UPDATE decisions SET undone = 1 WHERE id = ?", [decision])
            return _row(database, "id", number).rank

    def sentences(self) -> Iterator[Sentence]:
        """In the input's order, with the accepted MWEs. Only those that are done are annotated."""
        rows = self._query("SELECT cupt, state FROM sentences ORDER BY id")
        lines = (line for cupt, _ in rows for line in io.StringIO(cupt, newline=""))
        for sentence, (_, state) in zip(read_table(lines, FILE), rows, strict=True):
            yield State.model_validate_json(state).annotate(sentence)

    def barred(self) -> list[str]:
        return [text for (text,) in self._query("SELECT expression FROM barred ORDER BY 1")]

    def bar(self, added: Iterable[str] = (), removed: Iterable[str] = ()) -> None:
        with self._open(writing=True) as database:
            database.executemany("INSERT OR IGNORE INTO barred VALUES (?)", zip(added))
            database.executemany("DELETE FROM barred WHERE expression = ?", zip(removed))

    def written(self, name: str) -> bytes | None:
        """An output as it was last written, by which a change by hand is told."""
        found = self._query("SELECT content FROM written WHERE name = ?", name)
        return zlib.decompress(found[0][0]) if found else None

    def note_written(self, name: str, content: bytes) -> None:
        with self._open(writing=True) as database:
            packed = zlib.compress(content, 1)
            database.execute("INSERT OR REPLACE INTO written VALUES (?, ?)", (name, packed))

    def take_in(self, edited: Mapping[int, Sentence]) -> None:
        """Annotations by the sentences' numbers, as one decision that can be undone."""

        def change(row: Row) -> str:
            sentence = replace(edited[row.id], language=row.sentence.language)
            state = State.as_annotated(sentence, row.state)
            row.state.items, row.state.done = state.items, state.done
            return "take in the edits by hand"

        with self._open(writing=True) as database:
            _decide(database, [_row(database, "id", number) for number in edited], change)


def _decide(database: sqlite3.Connection, rows: list[Row], change: Callable[[Row], str]) -> None:
    before = json.dumps([(row.id, row.state.model_dump()) for row in rows])
    for row in rows:
        label = change(row)
        _write(database, row.id, row.state)
    database.execute("INSERT INTO decisions (label, before) VALUES (?, ?)", (label, before))
