"""A sentence under review, and what a reviewer can do to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from travis.categories import NOT_MWE
from travis.errors import UsageError
from travis.lexicon.expression_types import with_canonical_forms
from travis.sentence import MWE, Sentence, is_category
from travis.support import limits
from travis.support.stored import Stored

# Until they are decided: above the threshold, below it, or in only one of two files.
Status = Literal["proposed", "doubtful", "disputed", "accepted", "rejected", "literal"]
DECIDED = ("accepted", "rejected", "literal")
_LEAST_SHOWN = 0.1


class Item(Stored):
    positions: list[int]
    category: str
    expression: str
    status: Status
    confidence: float | None = None
    # Which of two files has it, or "added".
    origin: str = ""


class State(Stored):
    items: list[Item]
    # Whether someone has read the whole sentence. Only then does no MWE mean that there is none.
    done: bool = False

    def annotate(self, sentence: Sentence) -> Sentence:
        """With the accepted MWEs. A literal use, and a rejected hit, are NotMWE.

        In a confirmed sentence a rejection needs no mark, since no unmarked word is in an MWE.
        """
        mwes = {MWE(tuple(i.positions), i.category) for i in self.items if i.status == "accepted"}
        taken = {position for mwe in mwes for position in mwe.positions}
        denied = (
            item
            for item in self.items
            if item.status == "literal"
            or (item.status == "rejected" and not self.done and taken.isdisjoint(item.positions))
        )
        accepted = {mwe.positions for mwe in mwes}
        mwes |= {
            MWE(tuple(i.positions), NOT_MWE) for i in denied if tuple(i.positions) not in accepted
        }
        return Sentence(sentence.tokens, tuple(mwes), self.done, sentence.text, sentence.block)

    @classmethod
    def as_annotated(cls, sentence: Sentence, earlier: "State") -> "State":
        """The state that gives this annotation, which someone wrote by hand."""
        spans = with_canonical_forms(sentence, sentence.language).spans
        known = {(tuple(item.positions), item.category): item for item in earlier.items}
        items = []
        for span in spans:
            status: Status = "literal" if span.category == NOT_MWE else "accepted"
            same = next((i for (at, _), i in known.items() if at == span.positions), None)
            category = (same.category if same else "VID") if status == "literal" else span.category
            item = same or _item(sentence, span, status, "added")
            items.append(item.model_copy(update={"status": status, "category": category}))
        marked = {span.positions for span in spans}
        for item in (item for item in earlier.items if tuple(item.positions) not in marked):
            is_dropped = item.status in ("accepted", "literal") or (
                sentence.annotated and item.status != "doubtful"
            )
            items.append(item.model_copy(update={"status": "rejected"}) if is_dropped else item)
        return cls(items=items, done=sentence.annotated)


def _item(sentence: Sentence, mwe: MWE, status: Status, origin: str = "") -> Item:
    return Item(
        positions=list(mwe.positions),
        category=mwe.category,
        expression=sentence.canonical_of(mwe),
        status=status,
        confidence=mwe.confidence,
        origin=origin,
    )


def from_prediction(sentence: Sentence, threshold: float) -> tuple[State, float]:
    """The state, and the doubt: how many of the sentence's candidates are expected to be wrong."""
    confidences = [1.0 if mwe.confidence is None else mwe.confidence for mwe in sentence.mwes]
    items = [
        _item(sentence, mwe, "proposed" if confidence >= threshold else "doubtful")
        for mwe, confidence in zip(sentence.mwes, confidences, strict=True)
        if confidence >= min(threshold, _LEAST_SHOWN) and mwe.category != NOT_MWE
    ]
    # A model's literal use is a candidate that it doubts, and a file's is a decision.
    taken = {mwe.positions for mwe in sentence.mwes if mwe.category != NOT_MWE}
    for use in (use for use in sentence.literal if use.positions not in taken):
        status: Status = "literal" if use.confidence is None else "doubtful"
        items.append(_item(sentence, replace(use, category="VID", confidence=None), status))
    return State(items=items), sum(min(p, 1 - p) for p in confidences) + 1e-3 * bool(items)


def from_two(first: Sentence, second: Sentence, accept_agreed: bool) -> tuple[State, float]:
    """The doubt is the number of disagreements."""
    items = [
        _item(first, mwe, "proposed", "both")
        if mwe in first.mwes and mwe in second.mwes
        else _item(
            *(
                (first, mwe, "disputed", "A")
                if mwe in first.mwes
                else (second, mwe, "disputed", "B")
            )
        )
        for mwe in sorted({*first.mwes, *second.mwes})
    ]
    state, disputes = State(items=items), sum(item.status == "disputed" for item in items)
    if accept_agreed and not disputes and first.annotated and second.annotated:
        _confirm(state)
    return state, disputes


class Edit(BaseModel):
    """`item` is an index into the sentence's items, and `word` a position."""

    action: Literal["accept", "reject", "literal", "category", "word", "add", "confirm"]
    item: int = -1
    word: int = -1
    category: str = ""


def apply_edit(state: State, edit: Edit, sentence: Sentence) -> str:
    """Change the state, and say what was done."""
    if edit.action == "confirm":
        _confirm(state)
        return "confirm the sentence"
    if edit.action in ("word", "add") and not 0 <= edit.word < len(sentence):
        raise UsageError("choose a word of the sentence")
    if edit.action in ("category", "add"):
        check_category(edit.category)
    if edit.action == "add":
        _check_room(state, edit.word)
        state.items.append(_named([edit.word], edit.category, sentence))
        return "add an MWE"
    if not 0 <= edit.item < len(state.items):
        raise UsageError("choose an MWE first")
    item = state.items[edit.item]
    before = item.expression
    verdicts: dict[str, Status] = {"reject": "rejected", "literal": "literal"}
    item.status = verdicts.get(edit.action, "accepted")
    if edit.action == "category":
        item.category = edit.category
    elif edit.action == "word":
        if not (positions := sorted({edit.word}.symmetric_difference(item.positions))):
            raise UsageError("an MWE needs a word; reject it instead")
        if edit.word in positions:
            _check_room(state, edit.word)
        item.positions = positions
    if edit.action == "word" or item.origin == "added":
        item.expression = _named(item.positions, item.category, sentence).expression
    # The same words are one MWE, in one category.
    for other in state.items if item.status == "accepted" and edit.action != "word" else ():
        if other is not item and other.positions == item.positions:
            other.status = "rejected"
    if edit.action == "word":
        word = sentence.tokens[edit.word].form
        change = f"add “{word}” to" if edit.word in item.positions else f"cut “{word}” from"
        return f"{change} “{before}”"
    verb = {"category": "recategorise", "literal": "mark as literal"}.get(edit.action, edit.action)
    return f"{verb} “{item.expression}”"


def check_category(category: str) -> None:
    if (
        not is_category(category)
        or category == NOT_MWE
        or not category.isprintable()
        or len(category) > 50
    ):
        raise UsageError("a category is one word without ';', such as VID")


def _check_room(state: State, word: int) -> None:
    if sum(word in item.positions for item in state.items) >= limits.MWES_PER_WORD:
        raise UsageError(f"a word is in {limits.MWES_PER_WORD} MWEs at most")


def _named(positions: Sequence[int], category: str, sentence: Sentence) -> Item:
    marked = with_canonical_forms(
        sentence.with_mwes([MWE(tuple(positions), category)]), sentence.language
    )
    return _item(marked, marked.mwes[0], "accepted", "added")


def _confirm(state: State) -> None:
    if any(item.status == "disputed" for item in state.items):
        raise UsageError("accept or reject each disputed MWE first")
    for item in (item for item in state.items if item.status not in DECIDED):
        # A doubtful one that was passed over is no verdict on its expression.
        item.status = "accepted" if item.status == "proposed" else item.status
    state.done = True
