"""Answers in the form of PAN's author profiling tasks: one XML file an author."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from gemel.errors import GemelError
from gemel.storage.atomic import atomic_folder


def write_answers(folder: Path, answers: Iterable[Mapping[str, str]], *, force: bool) -> int:
    """Each answer holds the attributes of an `<author>`, whose `id` names its file. Returns their number."""
    count = 0
    with atomic_folder(folder, force=force) as draft:
        for answer in answers:
            if (path := draft / f"{answer['id']}.xml").exists():
                raise GemelError(f"Two authors are called {answer['id']!r}; predict one folder at a time.")
            path.write_bytes(ElementTree.tostring(ElementTree.Element("author", dict(answer))) + b"\n")
            count += 1
    return count
