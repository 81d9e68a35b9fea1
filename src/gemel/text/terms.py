"""Cutting a text into terms that a person can read and type, in any script and with no model."""

import unicodedata

import regex

_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"{_UNSPACED}\p{{M}}*"
# Scripts without spaces give each letter with its marks, and each pair of neighbours. Emoji are words.
_TERM = regex.compile(
    rf"(?V1){_LETTER}|[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]*|\p{{So}}"
)
_PAIR = regex.compile(rf"(?V1){_LETTER}{_LETTER}")
_ASCII_TERM = regex.compile("[a-z0-9]+")  # the same terms, found sooner
_INVISIBLE = regex.compile(r"\p{Cf}")


def split_terms(text: str) -> list[str]:
    """Return the text's terms. Saved indexes depend on how they are cut."""
    if text.isascii():
        return list(_ASCII_TERM.findall(text.lower()))
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return [*_TERM.findall(text), *_PAIR.findall(text, overlapped=True)]


def is_unspaced(text: str) -> bool:
    """Return whether a part of the text is in a script that puts no spaces between its words."""
    return not text.isascii() and _PAIR.search(text) is not None
