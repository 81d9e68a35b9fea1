"""Sentences with their parts of speech, from the CoNLL-U files of Universal Dependencies."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from gemel.data.decoding import read_lines
from gemel.data.files import display_name, existing, files_in, format_ending, is_folder
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.errors import GemelError

ENDINGS = (".conllu", ".conll")
# A word's number, the range of a token that holds several words, or the number of an empty node.
NUMBER = re.compile(r"(?P<first>\d{1,9})(?:-(?P<last>\d{1,9})|(?P<empty>\.\d+))?")


@dataclass(frozen=True)
class Tagged:
    """One sentence as it is written: a contraction such as "don't" is one word, with its first part's tag."""

    words: tuple[str, ...]
    tags: tuple[str, ...]


def read_conllu(path: str | os.PathLike[str], reading: Reading = DEFAULT_READING) -> list[Tagged]:
    """The sentences of one file, or of every `.conllu` file in a folder, with their UPOS tags."""
    files: list[Path] = []
    for found in existing([path]):
        files += [f for f in files_in(found) if format_ending(f) in ENDINGS] if is_folder(found) else [found]
    sentences = [sentence for file in files for sentence in _sentences(file, reading)]
    if not sentences:
        raise GemelError(f"{path} holds no tagged sentences; give a .conllu file or a folder of them.")
    return sentences


def _sentences(path: Path, reading: Reading) -> Iterator[Tagged]:
    words: list[str] = []
    tags: list[str] = []
    covered = 0  # the last word of the latest token that holds several
    for line_number, line in enumerate(chain(read_lines(path, reading), [""]), 1):
        if line.startswith("#"):
            continue
        place = f"{display_name(path)}, line {line_number}"
        if not line.strip():
            if len(words) != len(tags):
                raise GemelError(f"{place}: the sentence ends before the parts of {words[-1]!r}; add them.")
            if words:
                yield Tagged(tuple(words), tuple(tags))
            words, tags, covered = [], [], 0
            continue
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) < 4 or not (number := NUMBER.fullmatch(cells[0])):
            raise GemelError(
                f"{place} is not CoNLL-U; write a number, word, lemma and tag, with tabs between."
            )
        if number["empty"]:
            continue
        if int(number["first"]) > covered:
            words.append(cells[1])
        if number["last"]:
            covered = int(number["last"])
        elif cells[3] in ("", "_"):
            raise GemelError(f"{place}: {cells[1][:40]!r} has no tag; write one in the fourth column (UPOS).")
        elif len(tags) < len(words):
            tags.append(cells[3])
