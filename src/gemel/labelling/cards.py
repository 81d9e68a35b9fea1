"""A row as the page shows it. A text is sent in runs, of which the deciding or sought words are marked."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from gemel.classify.explanation import WORD
from gemel.labelling.answers import Answers
from gemel.labelling.learner import Fit
from gemel.labelling.pile import Pile
from gemel.text.terms import split_terms

Card = dict[str, Any]

# The most characters of a text and items of a set: alone, among others, and as an example of a topic.
WHOLE, BRIEF, TINY = (30_000, 100), (3000, 6), (200, 2)
LEADING_CHARACTERS = 80  # before the first sought word of a long text
GUESSES = 9


def make_card(
    pile: Pile,
    answers: Answers,
    row: int,
    size: tuple[int, int],
    *,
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
        "items": [_describe(members[at], at, marked.get(at, ()), size[0], bool(terms)) for at in shown],
    }


def explain(fit: Fit, row: int) -> tuple[list[tuple[str, float]], dict[int, set[str]]]:
    """Return the likeliest classes of a chosen row, and by item the words that decide for the first."""
    guesses = list(islice(fit.guess(row).items(), GUESSES))
    if not (fit.head and fit.features.data.kind == "text"):
        return guesses, {}
    column = fit.classes.index(guesses[0][0]) if fit.answers.has_tags else 0
    (found,) = fit.head.explain(fit.features.data.take(fit.locate([row])), column, 3)
    return guesses, {each.index: _keep_strong(each.words) for each in found.items}


def _keep_strong(words: Sequence[Any]) -> set[str]:
    """In a short text, five words would be nearly all."""
    return {
        each.word for each in words if 3 * each.effect > words[0].effect and any(map(str.isalnum, each.word))
    }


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
