"""Stemming for English, Early Modern as well as modern: its elisions, spellings and irregular forms."""

import re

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


def expand_elision(word: str) -> str:
    """Return a word in lower case with the letters that its apostrophe stands for."""
    if "'" not in word or word in _ELIDED:
        return _ELIDED.get(word, word)
    return _DROPPED_E.sub("e", _DROPPED_V.sub("v", word))


def stem_english(form: str) -> str:
    """Return the stem of a normalised form. Snowball knows neither "speaketh" nor "speake"."""
    word = _LEMMAS.get(form) or _INFLECTION.sub("", form, count=1)
    for old, new in _RESPELLINGS:
        word = old.sub(new, word)
    # Without its e, "note" would be "not" and "hate" would be "hat".
    cut_short = len(word) == 3 and word != form and re.match(rf"{word}(?:e|ing)", _LEMMAS.get(form, form))
    return word + "e" if cut_short and re.fullmatch("[^aeiou][aeiou][^aeiwx]", word) else word


_INTERCHANGEABLE = """my your his her our their its the | i you he she we they | me you him her us them
    | is was be | a the this that | will would shall should | may might can could
    | myself yourself himself herself"""
INTERCHANGEABLE = tuple(tuple(map(stem_english, group.split())) for group in _INTERCHANGEABLE.split("|"))
"""Function words that take each other's place when a quotation changes its person or tense."""
