"""The routes of `travis serve`."""

import json
from typing import Annotated, Any, Self

import jinja2
from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from travis import __version__
from travis.drawing import Mark, draw
from travis.sentence import Sentence
from travis.server.batching import Batcher, QueueFull
from travis.server.running import PAGES, new_app
from travis.support import limits
from travis.systems.identifier import Identifier


class Query(BaseModel):
    """Either `text` or `texts`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    text: str | None = Field(None, description="Raw text, of any number of sentences.")
    texts: Annotated[list[str], Field(max_length=10_000)] | None = Field(
        None, description="Several texts, in place of text."
    )
    lang: str | None = Field(None, pattern="^[A-Za-z]{2,3}$", description="A code such as EN.")
    threshold: float | None = Field(None, ge=0, le=1, description="The least confidence.")
    categories: str | None = Field(None, max_length=500, description="all, verbal, or VID,IRV.")
    html: bool = Field(False, description="Add each sentence's drawing.")

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError('give either "text" or "texts"')
        return self


_EXAMPLE = {"text": "She gave it up."}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {
        "description": 'For text, {"sentences": [...]}; for texts, {"results": [{"sentences": '
        "[...]}]}. A sentence has text, words, offsets and mwes. An MWE has positions, words, "
        "category, confidence, offsets and canonical. Offsets count characters."
    },
    403: {"description": "The Host or the Origin is foreign."},
    413: {"description": f"The body is over {limits.REQUEST_BYTES:,} bytes."},
    422: {"description": "The body or its text cannot be used; detail says why."},
    429: {"description": "The queue is full. Try again after Retry-After seconds."},
}


def _record(sentence: Sentence, html: bool) -> dict[str, Any]:
    marks = [
        Mark(m.positions, f"{sentence.canonical_of(m)} · {m.category} {m.confidence:.2f}", key=n)
        for n, m in enumerate(sentence.mwes if html else ())
    ]
    return sentence.to_dict() | ({"html": draw(sentence.words, [marks])} if html else {})


def create_app(model: Identifier) -> FastAPI:
    app, batcher = new_app("serve.html", "Finds multiword expressions in text."), Batcher(model)
    content = {"application/json": {"schema": Query.model_json_schema(), "example": _EXAMPLE}}

    @app.post(
        "/predict",
        responses=_RESPONSES,
        openapi_extra={"requestBody": {"required": True, "content": content}},
    )
    async def predict(request: Request) -> JSONResponse:
        """Find the MWEs of one text or of several."""
        try:
            # Whatever its content type, so that a bare `curl -d` works.
            query = Query.model_validate_json(await request.body())
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from error
        texts = [query.text or ""] if query.texts is None else query.texts
        options = {
            "language": query.lang,
            "threshold": query.threshold,
            "categories": query.categories,
        }
        try:
            tagged = await batcher.predict(texts, **options)
        except QueueFull:
            raise HTTPException(429, "the queue is full; try again", {"Retry-After": "1"}) from None
        results = [{"sentences": [_record(s, query.html) for s in text]} for text in tagged]
        return JSONResponse(results[0] if query.texts is None else {"results": results})

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """The model, its thresholds and the server's limits."""
        return {
            "status": "ok",
            "version": __version__,
            "system": model.system,
            "lang": model.text_language(),
            "languages": model.languages,
            "categories": model.categories,
            "threshold": model.threshold,
            "thresholds": {code: model.threshold_for(code) for code in model.languages},
            "limits": {"body_bytes": limits.REQUEST_BYTES, "queue": limits.QUEUED_REQUESTS},
        }

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        template = jinja2.Template((PAGES / "docs.html.jinja").read_text("utf-8"), autoescape=True)
        return HTMLResponse(template.render(api=app.openapi(), example=json.dumps(_EXAMPLE)))

    return app
