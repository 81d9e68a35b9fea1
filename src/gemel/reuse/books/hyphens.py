"""Dehyphenation: whether a hyphen at a line's end breaks one word, or stands within a compound."""

import re
from collections.abc import Sequence, Set

SOFT_HYPHEN = "\xad"
# The last three are what OCR programs write, and how they read the double hyphen of Fraktur.
LINE_END_HYPHEN = re.compile(r"[-\u2010¬⸗=][^\S\r\n]*+[\r\n]\s*+")


def are_broken_words(halves: Sequence[tuple[str, str]], words: Set[str]) -> list[bool]:
    """Return whether each pair of halves is one word. `words` are those that stand unbroken, in lower case.

    A compound stays two words, as it is within a line: its halves are words, and they are none together.
    """
    lowered = [(head.lower(), tail.lower()) for head, tail in halves]
    joined = {head + tail for head, tail in lowered if head not in words or tail not in words}
    return [
        _can_join(*written) and (head + tail in joined or head + tail in words)
        for written, (head, tail) in zip(halves, lowered, strict=True)
    ]


def _can_join(head: str, tail: str) -> bool:
    """Numbers cannot, and nor can names such as Berlin-Dresden."""
    return not (head[-1].isdigit() or tail[0].isdigit()) and (head.isupper() or not tail[0].isupper())
