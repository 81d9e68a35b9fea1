"""The one way to disk: a folder of JSON and safetensors files, named by their content, under a manifest."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from gemel.storage.disk import hash_file
from gemel.storage.manifest import DATA_FILE, DIGEST_LETTERS, read_error, read_manifest, write_manifest
from gemel.storage.saved_folder import atomic_save

# A file's name that is not UTF-8 reaches Python with lone surrogates, and has to come back the same.
ENCODING = ("utf-8", "surrogatepass")


@dataclass(frozen=True)
class Bundle:
    """Something as it is saved: JSON documents, arrays, and the bundles of what it holds."""

    kind: str
    documents: Mapping[str, str] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    parts: Mapping[str, Bundle] = field(default_factory=dict)


def save_bundle(bundle: Bundle, path: str | os.PathLike[str]) -> None:
    """Write `bundle` to a new or empty folder, or over an earlier one of its kind."""
    with atomic_save(Path(path), bundle.kind) as draft:
        write_bundle(bundle, draft)


def write_bundle(bundle: Bundle, draft: Path) -> None:
    """Write `bundle` into the draft of an `atomic_save`."""
    write_manifest(draft, _write(bundle, draft))


def load_bundle(path: str | os.PathLike[str]) -> Bundle:
    """Return the bundle in a folder, checking every file against its name."""
    folder = Path(path)
    manifest = read_manifest(folder)
    while True:
        try:
            return _read(manifest, folder)
        except (OSError, SafetensorError, KeyError, TypeError, AttributeError) as error:
            earlier, manifest = manifest, read_manifest(folder)
            if manifest == earlier:  # else a save overtook this reader
                raise read_error(folder, error) from error


def _write(bundle: Bundle, draft: Path) -> dict[str, Any]:
    """Write the bundle's files, each named by its digest, and return its entry for the manifest."""

    def put(name: str, ending: str, write: Callable[[Path], object]) -> str:
        write(unnamed := draft / "unnamed")
        return unnamed.replace(draft / f"{name}-{hash_file(unnamed)[:DIGEST_LETTERS]}.{ending}").name

    def put_document(name: str, text: str) -> str:
        return put(name, "json", lambda file: file.write_bytes(text.encode(*ENCODING)))

    entry: dict[str, Any] = {"kind": bundle.kind}
    entry["documents"] = {name: put_document(name, text) for name, text in bundle.documents.items()}
    if bundle.arrays:
        entry["arrays"] = put(bundle.kind, "safetensors", lambda file: _write_arrays(bundle.arrays, file))
    entry["parts"] = {name: _write(part, draft) for name, part in bundle.parts.items()}
    return entry


def _write_arrays(arrays: Mapping[str, NDArray[Any]], file: Path) -> None:
    try:  # safetensors takes an array's memory as it lies
        save_file({name: np.asarray(array, order="C") for name, array in arrays.items()}, file)
    except SafetensorError as error:  # it gives the system's error only as text
        found = re.search(r"([^:]*) \(os error (\d+)\)", str(error))
        if not found:
            raise OSError(str(error)) from error
        code = int(found[2])  # on Windows it is no errno, and counts as the last argument
        raise OSError(code, found[1].strip(), None, code) from error
    with suppress(OSError):  # it would keep the file to its owner; some disks have no modes
        file.chmod(file.parent.stat().st_mode & 0o666)


def _read(entry: Mapping[str, Any], folder: Path) -> Bundle:
    def checked(name: str) -> Path:
        if not (named := DATA_FILE.fullmatch(name)) or not (folder / name).exists():
            raise OSError(f"{name} is missing")
        if not hash_file(folder / name).startswith(named["digest"]):
            raise OSError(f"{name} is not as it was written")
        return folder / name

    return Bundle(
        entry["kind"],
        {name: checked(file).read_bytes().decode(*ENCODING) for name, file in entry["documents"].items()},
        load_file(checked(entry["arrays"])) if "arrays" in entry else {},
        {name: _read(part, folder) for name, part in entry["parts"].items()},
    )
