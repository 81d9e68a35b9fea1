"""Spelling normalisation and stemming, with rules for Early Modern English and Latin."""

import re
import unicodedata
from collections.abc import Mapping

import regex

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
_STOP_WORDS = {
    "english": ("the", "and", "of", "to", "that", "with", "you", "not", "my", "it", "be"),
    "latin": ("et", "nec", "cum", "sed", "atque", "quod", "quae", "ut", "ad", "haec", "iam"),
}
_MIN_STOP_WORD_SHARE = 0.025  # of all words; the lists reach 0.17 in English and 0.07 in Latin

_ELIDED = {
    "i'": "in", "o'": "of", "th'": "the", "t'": "to", "t": "it", "'t": "it", "'ll": "will", "'re": "are",
    "'ve": "have", "'m": "am", "oh": "o", "e'en": "even", "ta'en": "taken", "o'th": "of", "i'th": "in",
}  # fmt: skip
_DROPPED_V = re.compile(r"(?<=[eo])'(?=er)")  # o'er, ne'er, whate'er
_DROPPED_E = re.compile(r"(?<=[a-z]{3})'(?=d$|st$|n$|r[a-z])")  # banish'd, know'st, heav'n, wand'ring

# Each group is one word. They are written as forms: u for v.
_IRREGULAR = """
    a an | you thou thee ye | your thy thine | my mine | yourself thyself | is are art am
    | was were wert wast | haue has hath hast had hauing | do does doth dost did didst doe | shall shalt
    | will wilt | can canst | would wouldst | should shouldst | could couldst | on upon | to unto
    | till until | which who whom | man men | woman women | child children | foot feet | tooth teeth
    | mouse mice | life liues | wife wiues | leaf leaues | thief thieues | self selues | brother brethren
    | say said saith says | go goes went gone | bear bore borne bare | begin began begun | bite bit bitten
    | blow blew blown | break broke broken brake | bring brought | build built | buy bought | catch caught
    | choose chose chosen | come came | die dying | draw drew drawn | drink drank drunk | driue droue driuen
    | eat ate eaten | fall fell fallen | feed fed | feel felt | fight fought | find found | flee fled
    | fly flew flown | forget forgot forgotten | get got | giue gaue giuen | grow grew grown | hang hung
    | hear heard | hide hid hidden | hold held | keep kept | know knew known | lay laid | lead led
    | lie lying lain | lose lost | make made | meet met | pay paid | ride rode ridden | ring rang rung
    | rise rose risen | run ran | see saw seen seeing sees | seek sought | sell sold | send sent
    | shake shook shaken | shine shone | shoot shot | show shew shewed shown | sing sang sung | sit sat
    | slay slew slain | sleep slept | smite smote smitten | speak spoke spake spoken | spend spent
    | stand stood | steal stole stolen | stick stuck | strike struck stricken strook
    | swear swore sware sworn | take took taken | teach taught | tear tore torn | tell told | think thought
    | throw threw thrown | tread trod trodden | wear wore worn | weep wept | win won
    | write wrote written writ
"""
_LEMMAS = {word: group.split()[0] for group in _IRREGULAR.split("|") for word in group.split()}

_INFLECTION = re.compile(r"(?<=...)(?:ings?|e?dst|ed|eth|est|(?<![su])e?s|es)$")
_RESPELLINGS = tuple(
    (re.compile(old), new)
    for old, new in (
        (r"(?<=...)e$|(?<=[^aeiouy][aeiouy]{2}[^aeiouy])e$", ""),  # selfe, speake
        (r"y", "i"),
        (r"(?<=...)our", "or"),  # honour
        (r"(?<=..)(.)\1$", r"\1"),  # warre, sinned
        (r"(?<=...)ick$", "ic"),  # musick
        (r"(?<=...)z", "s"),
    )
)


def normalise_word(spelling: str) -> str:
    """Return the word's form: no case, accents or elision, and one letter for u and v, and for i and j."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", spelling)).casefold().replace("’", "'")
    return _expand_elision(plain).replace("vv", "w").translate(_LETTERS)


def detect_language(counts: Mapping[str, int]) -> str:
    """Return "english", "latin" or "other", by the share of stop words among these counts of forms."""
    hits = {name: sum(counts.get(word, 0) for word in words) for name, words in _STOP_WORDS.items()}
    likeliest = max(hits, key=hits.__getitem__)
    return likeliest if hits[likeliest] >= _MIN_STOP_WORD_SHARE * sum(counts.values()) else "other"


def stem_word(form: str, language: str) -> str:
    """Return the stem of a normalised form, by suffix stripping or else by truncation."""
    if language == "english":
        return _stem_english(form)
    return _stem_latin(form) if language == "latin" else form[:STEM_LETTERS]


def _stem_latin(form: str) -> str:
    if form not in _KEEPS_QUE and len(form) > 4:
        form = form.removesuffix("que")
    return _LATIN_INFIX.sub("", _LATIN_ENDING.sub("", form, count=1))


def _expand_elision(word: str) -> str:
    if "'" not in word or word in _ELIDED:
        return _ELIDED.get(word, word)
    return _DROPPED_E.sub("e", _DROPPED_V.sub("v", word))


def _stem_english(form: str) -> str:
    word = _LEMMAS.get(form) or _INFLECTION.sub("", form, count=1)
    for old, new in _RESPELLINGS:
        word = old.sub(new, word)
    # Without its e, "note" would be "not" and "hate" would be "hat".
    cut_short = len(word) == 3 and word != form and re.match(rf"{word}(?:e|ing)", _LEMMAS.get(form, form))
    return word + "e" if cut_short and re.fullmatch("[^aeiou][aeiou][^aeiwx]", word) else word


_INTERCHANGEABLE = """my your his her our their its the | i you he she we they | me you him her us them
    | is was be | a the this that | will would shall should | may might can could
    | myself yourself himself herself"""
INTERCHANGEABLE = tuple(tuple(map(_stem_english, group.split())) for group in _INTERCHANGEABLE.split("|"))
"""Function words that take each other's place when a quotation changes its person or tense."""
