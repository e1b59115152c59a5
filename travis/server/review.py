"""The routes of `travis review`. They serve its page, and are no public API."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import FastAPI, Path, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from travis.categories import EDITION_2, describe_category
from travis.drawing import Mark, draw
from travis.review.decisions import Edit, Item
from travis.review.store import Row, Stale, Store
from travis.server.running import new_app
from travis.support import limits

_SHOWN_HITS = 200
_SIGNS = {"proposed": "", "doubtful": "? ", "disputed": "? ", "accepted": "✓ ", "rejected": "✗ "}
_SIGNS["literal"] = "literal: "
Rank = Annotated[int, Path(ge=0, lt=2**31)]


class SentenceEdit(Edit):
    version: int


class ExpressionEdit(Edit):
    expression: str


class Bar(BaseModel):
    expression: str = Field(max_length=limits.ENTRY_CHARACTERS, pattern=r"^[^\n\r]+$")
    barred: bool


class Undo(BaseModel):
    decision: int = Field(ge=0, lt=2**62)


def _mark(item: Item, index: int) -> Mark:
    side = f" ({item.origin})" * (item.origin in ("A", "B"))
    return Mark(
        tuple(item.positions), _SIGNS[item.status] + item.category + side, item.status, index
    )


def _view(row: Row, only: int | None = None) -> dict[str, Any]:
    marks = [_mark(item, n) for n, item in enumerate(row.state.items) if only in (None, n)]
    facts = {"rank": row.rank, "version": row.version, "source": row.source, "number": row.id}
    return {**facts, **row.state.model_dump(), "html": draw(row.sentence.words, [marks])}


def create_app(store: Store, commands: dict[str, str], on_change: Callable[[], None]) -> FastAPI:
    app = new_app("review.html")

    @app.exception_handler(Stale)
    def conflict(_: Request, error: Stale) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 409)

    @app.get("/api/review")
    def review() -> dict[str, Any]:
        facts = {key: store.facts[key] for key in ("categories", "sides")}
        legend = {
            name: describe_category(name) for name in (*facts["categories"], *sorted(EDITION_2))
        }
        return {**facts, "legend": legend, "commands": commands, "first": store.next_open(0) or 1}

    @app.get("/api/sentences/{rank}")
    def sentence(rank: Rank) -> dict[str, Any]:
        return {
            **_view(store.at_rank(rank)),
            "next": store.next_open(rank),
            "progress": store.progress(),
        }

    @app.post("/api/sentences/{rank}")
    def edit_sentence(rank: Rank, edit: SentenceEdit) -> dict[str, Any]:
        store.edit(rank, edit.version, edit)
        on_change()
        return sentence(rank)

    @app.get("/api/expressions")
    def expressions() -> list[tuple[str, int, int]]:
        return store.expressions()

    @app.get("/api/hits")
    def hits(expression: str) -> dict[str, Any]:
        found = [
            _view(row, item) | {"item": item} for row, item in store.hits(expression, _SHOWN_HITS)
        ]
        return {"hits": found, "progress": store.progress(), "barred": expression in store.barred()}

    @app.post("/api/hits")
    def edit_hits(edit: ExpressionEdit) -> dict[str, Any]:
        store.edit_all(edit.expression, edit)
        on_change()
        return hits(edit.expression)

    @app.post("/api/barred")
    def bar(body: Bar) -> dict[str, Any]:
        store.bar([body.expression] * body.barred, [body.expression] * (not body.barred))
        on_change()
        return hits(body.expression)

    @app.post("/api/undo")
    def undo(body: Undo) -> dict[str, int]:
        rank = store.undo(body.decision)
        on_change()
        return {"rank": rank}

    return app
