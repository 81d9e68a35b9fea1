"""HTML as plain text. Patterns rather than `html.parser`, which is quadratic on unclosed tags.

Saved classifiers name this rule and run it again, so what it does must not change.
"""

import html
import re

_BLOCKS = (
    "address|article|aside|blockquote|body|br|center|dd|div|dl|dt|footer|h[1-6]|header|hr|html|li|main|nav|"
    "ol|p|pre|section|table|tbody|td|tfoot|th|thead|tr|ul"
)
_INLINE = r"a|b|big|code|em|font|i|img|link|meta|s|small|span|strike|strong|sub|sup|tt|u|wbr|\w:\w+"
# A tag has a known name or an attribute with a value, so `<url>` and `a <b and c> d` stay.
_TAG = re.compile(
    rf"</?(?P<name>(?P<block>{_BLOCKS})|{_INLINE}|[a-z]++(?=\s))(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>", re.IGNORECASE
)
# The search for an end stops at the next such opening, which keeps it linear.
_HIDDEN = re.compile(
    r"<(style|script|head|title)\b(?:(?!<\1\b).)*?</\1>|<!--(?:(?!<!--).)*?-->|<(?:!doctype|!\[|\?xml)[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
_QUOTATION = re.compile(r"<blockquote|<div[^>]*?(?:gmail_quote|yahoo_quoted)", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)?(#?\w{1,10};)")


def strip_markup(text: str) -> str:
    """Return the visible text, with a line for each block and `>` before each quoted line."""
    if "&lt;/" in text and not _TAG.search(text):  # the export escaped the whole page
        text = _unescape(text)
    return _unescape(_strip_tags(_HIDDEN.sub("", text)))


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}").replace("\xa0", " "), text)


def _strip_tags(text: str) -> str:
    parts, position = [], 0
    quoting_tag, depth = "", 0
    for tag in _TAG.finditer(text):
        between = text[position : tag.start()]
        parts.append(between.replace("\n", "\n> ") if depth else between)
        position, name = tag.end(), tag["name"].lower()
        if depth and name == quoting_tag:
            depth += -1 if tag[0].startswith("</") else 1
        elif not depth and _QUOTATION.match(tag[0]):
            quoting_tag, depth = name, 1
        if tag["block"]:
            parts.append("\n> " if depth else "\n")
    return "".join(parts) + text[position:]
