"""Parsing TEI into a tree of its reading text: no notes or apparatus, and one of each set of alternatives."""

import re
from itertools import pairwise

from gemel.data.safe_xml import Parser, local_name
from gemel.reuse.books.markup import Node, Piece

ENTITY = re.compile(rb"&[^\s&;<]++;")
DROPPED = {"note", "noteGrp", "fw", "figDesc", "desc", "castList", "facsimile", "standOff", "listApp"}
DROPPED |= {"witDetail", "wit", "index", "metamark", "am"}
# What an edition prints in place of another reading, within `choice` or `subst` or simply beside it.
REPLACEMENTS = {"sic": "corr", "orig": "reg", "abbr": "expan", "del": "add"}
# Editors mark with `del` what they doubt but print, in brackets. A writer's own deletion shows in the ink.
STRUCK_OUT = re.compile(r"stri[kc]|struck|cross|eras|overwr|line-through|cancel", re.IGNORECASE)
NOTE_MARKS = {"note", "noteAnchor", "footnote", "noteref"}  # types of `ref`


def parse_tree(text: str, file: str) -> Node:
    return _TreeBuilder(text, file).parse()


class _TreeBuilder:
    """The target of the XML parser, which calls `start`, `data` and `end`."""

    def __init__(self, text: str, file: str) -> None:
        self._content, self._parser = text.encode(errors="replace"), Parser(self, file, "utf-8")
        self._parser.expat.buffer_text = False  # so that each piece comes with its own place
        self._open = [Node("")]
        self._bytes = self._characters = 0

    def parse(self) -> Node:
        self._parser.parse(self._content)
        return self._open[0]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(Node(re.sub(r"^div\d$", "div", local_name(tag)), attributes))

    def data(self, text: str) -> None:
        expat, node = self._parser.expat, self._open[-1]
        self._characters += len(self._content[self._bytes : expat.CurrentByteIndex].decode())
        self._bytes = expat.CurrentByteIndex
        entity = ENTITY.match(self._content, self._bytes)
        if entity and not text.encode().startswith(entity[0]):  # as it would in a CDATA section
            node.add_entity(text, expat.CurrentLineNumber, self._characters, len(entity[0].decode()))
        else:
            node.children.append(Piece(text, expat.CurrentLineNumber, self._characters))

    def end(self, tag: str) -> None:
        node = self._open.pop()
        if node.tag == "l" and {"p", "quote"} <= {each.tag for each in self._open}:
            node.attributes.pop("n", None)  # the number that it has in another work
        if not _is_dropped(node):
            node.children = _choose_reading(node)
            self._open[-1].children.append(node)


def _is_dropped(node: Node) -> bool:
    if node.tag == "del":
        manner = " ".join(map(node.get, ("rend", "rendition", "style", "type")))
        return bool(node.get("hand") or STRUCK_OUT.search(manner))
    if node.tag == "app":  # one that points to its place repeats words that stand there
        return bool(node.get("from") or (node.get("loc") and not node.elements("lem")))
    return node.tag in DROPPED or (node.tag == "ref" and node.get("type") in NOTE_MARKS)


def _choose_reading(node: Node) -> list[Node | Piece]:
    """Return the children that belong to the reading text."""
    if node.tag == "choice":
        return [*(node.elements(*REPLACEMENTS.values()) or node.elements())[:1]]
    if node.tag == "app":
        return [*(list(node.find("lem")) if _has_lemma(node) else list(node.find("rdg")))[:1]]
    if node.tag == "subst":
        return [each for each in node.elements() if each.tag not in ("del", "surplus")]
    filled = [each for each in node.children if isinstance(each, Node) or each.text.strip()]
    replaced = {id(old) for old, new in pairwise(filled) if _replaces(new, old)}
    if node.tag == "name" and node.get("type") == "place" and len(filled) > 1 and _is_gazetteer(filled[0]):
        replaced.add(id(filled[0]))
    return [each for each in node.children if id(each) not in replaced]


def _is_gazetteer(first: Node | Piece) -> bool:
    """Perseus opens the name of a place with its modern name, coordinates and country."""
    return isinstance(first, Node) and first.tag == "reg"


def _has_lemma(app: Node) -> bool:
    """A lemma further down belongs to an apparatus within one of the variants."""
    return any(each.elements("lem") for each in (app, *app.elements("rdgGrp")))


def _replaces(new: Node | Piece, old: Node | Piece) -> bool:
    if isinstance(old, Piece) or isinstance(new, Piece):
        return False
    return REPLACEMENTS.get(old.tag) == new.tag and not any(old.find("l", "p"))
