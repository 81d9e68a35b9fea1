"""Digests by which a classifier knows the files that it was trained on."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from gemel.data.files import ending_of, existing, files_in, is_file, is_folder
from gemel.data.streams import byte_blocks

# Files that hold many rows. A digest of a file of one row would let anyone test for that row.
TABLE_ENDINGS = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


def digest_files(paths: Iterable[Path]) -> dict[str, Path]:
    """Return SHA-256 digest -> path, for each file or folder and for each table in a folder.

    Names do not count. A pipe has no digest, since it can be read only once.
    """
    return dict(pair for path in existing(paths) for pair in _digests(path))


def _digests(path: Path) -> Iterator[tuple[str, Path]]:
    if is_folder(path):
        digests = {file: _digest(file) for file in files_in(path) if _is_readable(file)}
        yield hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest(), path
        yield from ((digest, file) for file, digest in digests.items() if ending_of(file) in TABLE_ENDINGS)
    elif is_file(path):
        yield _digest(path), path


def _is_readable(file: Path) -> bool:
    return is_file(file) and (not file.exists() or os.access(file, os.R_OK))


def _digest(file: Path) -> str:
    if not file.exists():  # it lies in an archive
        digest = hashlib.sha256()
        for block in byte_blocks(file):
            digest.update(block)
        return digest.hexdigest()
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
