"""A row as the page shows it. A text is sent in runs, of which the deciding or sought words are marked."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from gemel.classify.explanation import WORD, Word
from gemel.data.media import Box
from gemel.labelling.answers import Answers
from gemel.labelling.learner import Fit
from gemel.labelling.pile import Pile
from gemel.text.terms import split_terms

Card = dict[str, Any]
Guess = tuple[list[tuple[str, float]], dict[int, set[str]]]

# The most characters of a text and items of a set: alone, among others, and as an example of a topic.
WHOLE, BRIEF, TINY = (30_000, 100), (3000, 6), (200, 2)
LEADING_CHARACTERS = 80  # before the first sought word of a long text
GUESSES, MARKED = 9, 3


def make_card(
    pile: Pile,
    answers: Answers,
    row: int,
    size: tuple[int, int],
    *,
    crop: Box | None,
    query: str = "",
    reasons: dict[int, set[str]] | None = None,
) -> Card:
    """`reasons` has the deciding words of some of the row's items, which come first."""
    data, key, terms = pile.data, pile.keys[row], set(split_terms(query))
    members, marked = data.members(row), dict(reasons or {})
    for at, text in enumerate(members if terms else ()):
        if words := {word.lower() for word in WORD.findall(text) if terms.intersection(split_terms(word))}:
            marked[at] = words
    # Images are spread over the set, as its first slices may all be alike.
    step = 1 if data.kind == "text" else -(-len(members) // size[1])
    shown = list(dict.fromkeys([*marked, *range(0, len(members), step)]))[: size[1]]
    return {
        "key": key,
        "value": answers.values.get(key),
        "name": data.names[row] if data.names and data.names[row] else data.location(row),
        "size": len(members),
        "copies": int(pile.copies[row]),
        "ratio": crop and (crop.right - crop.left) / (crop.bottom - crop.top),
        "items": [_describe(members[at], at, marked.get(at, ()), size[0], bool(terms)) for at in shown],
    }


def explain(fit: Fit, rows: Sequence[int]) -> dict[int, Guess]:
    """Return each chosen row's likeliest classes, and by item the words that decide for the first."""
    if not (fit.head and rows):
        return {}
    places = fit.locate(rows)
    proba = fit.head.predict_cached(fit.features, places)[0].probabilities
    ranked, reasons = np.argsort(-proba)[:, :GUESSES], [dict[int, set[str]]() for _ in rows]
    columns = ranked[:, 0] * fit.answers.has_tags  # classes are one column, and each tag is its own
    for column in np.unique(columns).tolist() if fit.features.data.kind == "text" else ():
        some = np.flatnonzero(columns == column)
        for at, found in zip(
            some, fit.head.explain(fit.features.data.take(places[some]), column, 3), strict=True
        ):
            reasons[at] = {each.index: _keep_strong(each.words) for each in found.items}
    return {
        row: ([(fit.classes[each], float(proba[at, each])) for each in ranked[at]], reasons[at])
        for at, row in enumerate(rows)
    }


def _keep_strong(words: Sequence[Word]) -> set[str]:
    """Return the few with a real share of the effect. In a short text, five words would be nearly all."""
    strong = (each.word for each in words[:MARKED] if 2 * each.effect > words[0].effect)
    return {word for word in strong if any(map(str.isalnum, word))}


def _describe(item: Any, at: int, words: Collection[str], limit: int, is_sought: bool) -> dict[str, Any]:
    if not isinstance(item, str):
        return {"at": at, "width": item.header.width, "height": item.header.height}
    text = item.strip()
    if is_sought:
        first = next((each.start() for each in WORD.finditer(text) if each[0].lower() in words), 0)
        if first > 3 * LEADING_CHARACTERS:
            text = "…" + text[first - LEADING_CHARACTERS :]
    return {"runs": list(_split_runs(text[:limit] + "…" * (len(text) > limit), words))}


def _split_runs(text: str, words: Collection[str]) -> Iterator[str]:
    """Yield plain and marked runs in turn."""
    end = 0
    for match in WORD.finditer(text) if words else ():
        if match[0].lower() in words:
            yield from (text[end : match.start()], match[0])
            end = match.end()
    yield text[end:]
