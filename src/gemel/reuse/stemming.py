"""Spelling normalisation, language detection, and stems from simplemma's lemmas and Snowball's stemmers."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import regex
import simplemma
import Stemmer

from gemel.reuse.english import expand_elision, stem_english

# In other scripts a mark is part of the letter. Russian may or may not mark stress and the dots of ё.
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}]\p{M}*)\p{M}|(?<=\p{Cyrillic})\u0301|(?<=[еЕ])\u0308"
)
_LETTERS = str.maketrans(
    {
        "æ": "ae",
        "œ": "oe",
        "v": "u",
        "j": "i",
        "þ": "th",
    }
    | dict.fromkeys("\xad'ʼ-")
)

# By the codes of simplemma. Each list tells its language from the nearest others.
_STOP_WORDS = {
    "en": "the and of to that with you not my it be in is no do",
    "la": "et nec cum sed atque quod quae ut ad haec iam in non est qui per",
    "fr": "et le les des une est que qui dans pas pour il de la je vous",
    "es": "y el los las una es que en por con del se de la no",
    "it": "e il che di non per una gli del della si la con in mi",
    "pt": "e o os que não uma um com do da em para de se",
    "de": "und der die das nicht ist ich zu den ein mit sie",
    "nl": "en het een van niet ik dat te zijn op de die is",
    "ru": "и в не на что он с как я это но",
    "el": "και το να του η της με που την από για τα είναι στο θα δεν",
    "grc": "καὶ τὸ δὲ δ τοῦ ἡ τῆς γὰρ μὲν τὴν ἐν τὰ τε οὐκ ὡς εἰς",
}
_MIN_STOP_WORD_SHARE = 0.05  # of all words; each list has the commonest words, and so reaches more
# Where the endings are not known, a word's first letters stand in for its stem.
STEM_LETTERS = 6

_LATIN_ENDING = re.compile(
    r"(?<=...)(?:(?:[aei]|ie)?(?:ba|re|ri|era|ue?r[aiu]|u?isse?)(?:m|s|t|mus|tis|nt|tur|ntur)"
    r"|[aei]?(?:nt(?:ia|ibus|ium|em|es|is|e|i)|ns|t|nt|n?tur|mus|mur|re)|i?unt(?:ur)?|i?ens"
    r"|[aoe]rum|ibus|i?um|i?[aeo][ms]?|ae|i?is|i?us|ii?|u)$"
)
# What is left between root and ending: foeder-a, pector-is, agmin-e, armat-us.
_LATIN_INFIX = re.compile(r"(?<=...)(?:[eo]r?|[ie]n|at|[ui])$")
_ENCLITIC = re.compile(r"(?<=..)(?:que|[uvn]e)$")


def normalise_word(spelling: str) -> str:
    """Return the word's form: no case, accents or elision, and one letter for u and v, and for i and j."""
    return expand_elision(_strip_accents(spelling).replace("’", "'")).replace("vv", "w").translate(_LETTERS)


def _strip_accents(spelling: str) -> str:
    return str(_ACCENTS.sub("", unicodedata.normalize("NFKD", spelling))).casefold()


STOP_WORDS = {code: frozenset(map(normalise_word, words.split())) for code, words in _STOP_WORDS.items()}


def detect_language(counts: Mapping[str, int]) -> str:
    """Return the language's code, or "" for another, by the share of stop words in these counts of forms."""
    hits = {language: sum(counts.get(form, 0) for form in forms) for language, forms in STOP_WORDS.items()}
    likeliest = max(hits, key=hits.__getitem__)
    return likeliest if hits[likeliest] >= _MIN_STOP_WORD_SHARE * sum(counts.values()) else ""


def stem_forms(forms: Mapping[str, Sequence[str]], language: str) -> list[str]:
    """Return the stem of each form. `forms` has its spellings, the most frequent first.

    The lemma joins irregular forms. Its stem joins what the lemmatiser, which sees no context, gives to
    the noun in one form and to the verb in another.
    """
    if not language:
        return [form[:STEM_LETTERS] for form in forms]
    if language == "en":
        return [*map(stem_english, forms)]
    if language == "la":
        return _stem_latin(forms)
    lemmas = [_lemmatise([*map(_modernise_type, spellings)], language) for spellings in forms.values()]
    if language in ("el", "grc"):  # Snowball's Greek knows no breathings
        lemmas, language = [*map(_strip_accents, lemmas)], "el"
    stems = Stemmer.Stemmer(language).stemWords(lemmas)
    return [normalise_word(stem) or form for stem, form in zip(stems, forms, strict=True)]


def _modernise_type(spelling: str) -> str:
    """Return the word as a dictionary has it: no long s, ligatures or soft hyphens, and umlauts as dots."""
    return unicodedata.normalize("NFKC", spelling.replace("\xad", "").replace("\u0364", "\u0308"))


def _lemmatise(spellings: Sequence[str], language: str) -> str:
    """Return the lemma of the first spelling that the dictionary has: some editions leave out accents."""
    known = next((each for each in spellings if each and simplemma.is_known(each, language)), None)
    return unicodedata.normalize(
        "NFC", simplemma.lemmatize(known, language) if known else spellings[0]
    ).lower()


def _stem_latin(forms: Mapping[str, Sequence[str]]) -> list[str]:
    """Give each lemma the stem that most of its forms have, as "vox" hides the "voc" of the others."""
    lemmas = [_lemmatise_latin(form, spellings) for form, spellings in forms.items()]
    stems: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for form, lemma in zip(forms, lemmas, strict=True):
        bare = form.removesuffix("que") if len(form) > 4 and not lemma.endswith("que") else form
        stems[lemma][_LATIN_INFIX.sub("", _LATIN_ENDING.sub("", bare, count=1))] += 1
    return [stems[lemma].most_common(1)[0][0] for lemma in lemmas]


def _lemmatise_latin(form: str, spellings: Sequence[str]) -> str:
    plain = [*map(_strip_accents, spellings), form]
    return normalise_word(_lemmatise([*plain, *(_ENCLITIC.sub("", each) for each in plain)], "la"))
