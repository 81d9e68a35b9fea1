"""What a format's reader is given: one file, as bytes or as lines, and the folder that it came from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from gemel.data import limits
from gemel.data.decoding import (
    SAMPLE_BLOCKS,
    detect_encoding,
    needs_guess,
    split_lines,
    telling_lines,
    text_blocks,
)
from gemel.data.files import display_name, format_ending
from gemel.data.reading import Reading
from gemel.data.streams import byte_blocks
from gemel.data.table import peek
from gemel.errors import GemelError

HEAD_LINES = 20
FOLDER_SAMPLE_BYTES = 1 << 14  # all that chardet scores
FILE_SAMPLE_BYTES = 1 << 11  # of each file, so that no single one decides


class Folder:
    """The files that are read together."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files

    @cached_property
    def encoding(self) -> str | None:
        """One guess for all the files that need one, since a short file alone says too little."""
        pooled = b""
        for path in self.files:
            with suppress(GemelError):  # it is raised again when the file is read
                sample = b"".join(islice(byte_blocks(path), SAMPLE_BLOCKS))
                if needs_guess(sample):
                    pooled += _first_words(telling_lines(sample)) + b"\n"
            if len(pooled) >= FOLDER_SAMPLE_BYTES:
                break
        return detect_encoding(pooled) if pooled else None


def _first_words(sample: bytes) -> bytes:
    """The cut falls on a space, which is no part of a longer character in any legacy encoding."""
    end = sample.find(b" ", FILE_SAMPLE_BYTES)
    return sample if end < 0 else sample[:end]


class InputFile:
    """A file that can be read once, as `blocks` or as `lines`. `start` and `head` use nothing up."""

    def __init__(
        self, path: Path, reading: Reading, *, in_folder: bool, folder: Folder | None = None
    ) -> None:
        self.path, self.name, self.ending = path, display_name(path), format_ending(path)
        self.reading, self.in_folder, self.folder = reading, in_folder, folder
        first, self.blocks = peek(byte_blocks(path), 1)
        self.start = b"".join(first)

    @property
    def head(self) -> list[str]:
        """The first lines, without the blank ones."""
        return self._decoded[0]

    @property
    def lines(self) -> Iterator[str]:
        return self._decoded[1]

    @cached_property
    def _decoded(self) -> tuple[list[str], Iterator[str]]:
        folder = self.folder
        texts = text_blocks(self.blocks, self.name, self.reading, lambda: folder.encoding if folder else None)
        longest = limits.LARGEST_WHOLE if self.ending == ".json" else None
        head, lines = peek(split_lines(texts, self.name, longest), HEAD_LINES, len)
        return [line for line in head if line and not line.isspace()], lines
