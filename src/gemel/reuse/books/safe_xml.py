"""XML from strangers: no entity is expanded and nothing is fetched."""

from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from gemel.read.encodings import NotTextError


@contextmanager
def parsing(file: str) -> Iterator[None]:
    try:
        yield
    except DefusedXmlException:
        raise NotTextError(
            f"{file} declares XML entities, which are not safe to expand; "
            "write them out (xmllint --noent --dropdtd does that), or save it as plain text."
        ) from None
    except ParseError as error:
        raise NotTextError(f"{file} is not well-formed XML ({error}); mend it, or save it as text.") from None


def tree_of(content: bytes, file: str) -> Element:
    with parsing(file):
        root: Element = fromstring(content)
    return root


def local(tag: str) -> str:
    """A name without its namespace."""
    return tag.rpartition("}")[2]
