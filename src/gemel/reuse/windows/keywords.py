"""References of one word, such as Yorick, which no window can find: they are looked up in a list."""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from gemel.errors import GemelWarning
from gemel.reuse.books import Book, Segment
from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Concordance, Places
from gemel.reuse.words.cutting import cut
from gemel.reuse.words.spelling import form_of


def keyword_finds(words: Concordance, keywords: Iterable[str], score: float) -> Iterator[Find]:
    """Each use of a keyword, or key phrase, in the targets, beside its first use in the sources."""
    for keyword in dict.fromkeys(keywords):
        parts = cut(Book("", "", keyword, (Segment(0, len(keyword), False, ""),)))
        forms = [form_of(parts.spellings[number]) for number in parts.numbers]
        places = _places(words, forms)
        sources, targets = places[places < words.source_words], places[places >= words.source_words]
        if not len(sources):
            warnings.warn(f"The sources do not have the keyword {keyword!r}.", GemelWarning, stacklevel=4)
            continue
        for target in targets[words.apart(np.full(len(targets), sources[0]), targets)].tolist():
            source_span, target_span = (
                range(start, start + len(forms)) for start in (int(sources[0]), target)
            )
            yield Find(score, source_span, target_span, tuple(zip(source_span, target_span, strict=True)))


def _places(words: Concordance, forms: list[str]) -> Places:
    """Where these forms follow each other. The last may be a plural or a possessive."""
    places = np.arange(max(len(words) - len(forms) + 1, 0) if forms else 0)
    for step, form in enumerate(forms):
        spellings = (form, form + "s") if step == len(forms) - 1 else (form,)
        wanted = [words.form_numbers.get(spelling, -1) for spelling in spellings]
        places = places[np.isin(words.forms[places + step], wanted)]
    return np.asarray(places[words.runs[places] == words.runs[places + len(forms) - 1]])
