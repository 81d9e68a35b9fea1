"""XML from strangers: nothing is fetched, and neither entities nor nesting can grow without bound."""

import re
from html.entities import html5
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from gemel.data import limits
from gemel.data.files import NotTextError

HTML_ENTITIES = {name.rstrip(";"): value for name, value in html5.items()}
EXPANDING = re.compile(r"<|&(?!#|(?:amp|lt|gt|quot|apos);)")  # in an entity: markup, or another entity


class Parser:
    """Calls `start`, `data` and `end` of its target. In a folder, a file that it refuses is passed over."""

    def __init__(self, target: object, file: str, encoding: str | None = None) -> None:
        self._parser = DefusedXMLParser(target=target, encoding=encoding)
        self._parser.entity = HTML_ENTITIES
        self._file, self._depth = file, 0
        self.expat = expat = self._parser.parser
        self._start, self._end = expat.StartElementHandler, expat.EndElementHandler
        expat.StartElementHandler, expat.EndElementHandler = self._deeper, self._shallower
        expat.EntityDeclHandler = self._check_entity
        expat.UseForeignDTD(True)  # none is read, but this lets `&mdash;` through to HTML_ENTITIES

    def parse(self, content: bytes) -> Any:
        try:
            self._parser.feed(content)
            return self._parser.close()
        except NotTextError:
            raise
        except DefusedXmlException:
            raise NotTextError(
                f"{self._place} takes an XML entity from another file, which gemel never opens; "
                "write the entities out (xmllint --noent does that)."
            ) from None
        except (ParseError, LookupError, ValueError) as error:  # the last two for its encoding
            raise NotTextError(
                f"{self._file} is not well-formed XML ({error}); correct or remove it."
            ) from None

    @property
    def _place(self) -> str:
        return f"{self._file}, line {self.expat.CurrentLineNumber}"

    def _deeper(self, *element: object) -> None:
        self._depth += 1
        if self._depth > limits.DEEPEST_NESTING:
            excess = f"is nested more than {limits.DEEPEST_NESTING} levels deep"
            raise NotTextError(str(limits.past_limit(self._place, excess, "close its elements")))
        self._start(*element)

    def _shallower(self, tag: str) -> None:
        self._depth -= 1
        self._end(tag)

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *source: object) -> None:
        """Parameter entities are never expanded, and one from another file is refused where it is used."""
        if not is_parameter and value and (len(value) > limits.LONGEST_ENTITY or EXPANDING.search(value)):
            excess = f"declares an XML entity that is more than {limits.LONGEST_ENTITY} plain characters"
            remedy = "write the entities out (xmllint --noent --dropdtd does that)"
            raise NotTextError(str(limits.past_limit(self._place, excess, remedy)))


def parse_xml(content: bytes, file: str, encoding: str | None = None) -> Element:
    """Return the root element of an XML document."""
    root: Element = Parser(TreeBuilder(), file, encoding).parse(content)
    return root


def local_name(tag: str) -> str:
    """Return a tag's name without its namespace."""
    return tag.rpartition("}")[2]
