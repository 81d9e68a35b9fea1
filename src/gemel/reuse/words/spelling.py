"""A word's form, which folds what printers vary, and its stem, which drops what grammar varies."""

import re
import unicodedata
from collections.abc import Mapping

import regex

from gemel.reuse.words import english

# In other scripts a mark is part of the letter.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}]\p{M}*)\p{M}")
_LETTERS = str.maketrans(
    {
        "æ": "ae",
        "œ": "oe",
        "v": "u",
        "j": "i",
        "þ": "th",
    }
    | dict.fromkeys("\xad'-")
)

_LATIN_ENDING = re.compile(
    r"(?<=...)(?:(?:[aei]|ie)?(?:ba|re|ri|era|ue?r[aiu]|u?isse?)(?:m|s|t|mus|tis|nt|tur|ntur)"
    r"|[aei]?(?:nt(?:ia|ibus|ium|em|es|is|e|i)|ns|t|nt|n?tur|mus|mur|re)|i?unt(?:ur)?|i?ens"
    r"|[aoe]rum|ibus|i?um|i?[aeo][ms]?|ae|i?is|i?us|ii?|u)$"
)
# What is left between root and ending: foeder-a, pector-is, agmin-e, armat-us.
_LATIN_INFIX = re.compile(r"(?<=...)(?:[eo]r?|[ie]n|at|[ui])$")
_KEEPS_QUE = frozenset({"atque", "neque", "quoque", "usque", "itaque", "denique", "undique", "ubique"})
# Where the endings are not known, a word's first letters do nearly as well as a stemmer.
STEM_LETTERS = 6
_TELLING = {
    "english": ("the", "and", "of", "to", "that", "with", "you", "not", "my", "it", "be"),
    "latin": ("et", "nec", "cum", "sed", "atque", "quod", "quae", "ut", "ad", "haec", "iam"),
}
_TELLING_SHARE = 0.025  # of all words; the lists reach 0.17 in English and 0.07 in Latin


def form_of(spelling: str) -> str:
    """Without case, accents and elision, and with one letter for u and v and for i and j."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", spelling)).casefold().replace("’", "'")
    return english.unelided(plain).replace("vv", "w").translate(_LETTERS)


def language_of(counts: Mapping[str, int]) -> str:
    """That of a text with these counts of forms: "english", "latin" or "other"."""
    telling = {name: sum(counts.get(word, 0) for word in words) for name, words in _TELLING.items()}
    likeliest = max(telling, key=telling.__getitem__)
    return likeliest if telling[likeliest] >= _TELLING_SHARE * sum(counts.values()) else "other"


def stem_of(form: str, language: str) -> str:
    if language == "english":
        return english.stem(form)
    return _latin_stem(form) if language == "latin" else form[:STEM_LETTERS]


def _latin_stem(form: str) -> str:
    if form not in _KEEPS_QUE and len(form) > 4:
        form = form.removesuffix("que")
    return _LATIN_INFIX.sub("", _LATIN_ENDING.sub("", form, count=1))
