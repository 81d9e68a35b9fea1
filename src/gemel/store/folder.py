"""The one way to disk: a folder of JSON and safetensors files under a manifest.

Data files are named by their content and the manifest is replaced last, so whenever a save is cut
short, and whenever a reader looks, the folder holds the whole old thing or the whole new one.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from gemel.errors import GemelError
from gemel.store.output import DATA_FILE, MANIFEST, PARTIAL, claim, read_manifest

FORMAT_VERSION = 1
RETRY_SECONDS = (0.01, 0.1, 1)


@dataclass(frozen=True)
class Bundle:
    """Something as it is saved: JSON documents, arrays, and the bundles of what it holds."""

    kind: str
    documents: Mapping[str, str] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    parts: Mapping[str, Bundle] = field(default_factory=dict)


def save(bundle: Bundle, path: str | os.PathLike[str]) -> None:
    """Write `bundle` to a new or empty folder, or over an earlier one of its kind."""
    folder = Path(path)
    with claim(folder, bundle.kind, force=True):
        manifest = json.dumps(
            {"format": "gemel", "version": FORMAT_VERSION, **_write(bundle, folder)}, indent=1
        )
        _replace(_stage(folder, lambda file: file.write_bytes(manifest.encode())), folder / MANIFEST)
        for file in folder.iterdir():
            if DATA_FILE.fullmatch(file.name) and file.name not in manifest:
                try:
                    file.unlink()
                except PermissionError:  # Windows, while a reader has it open; the next save removes it
                    continue


def load(path: str | os.PathLike[str]) -> Bundle:
    """Read the bundle in a folder, checking every file against its name."""
    folder = Path(path)
    manifest = read_manifest(folder)
    while True:
        if manifest.get("version") != FORMAT_VERSION:
            raise GemelError(
                f"{folder} has format version {manifest.get('version')}, but this gemel reads version "
                f"{FORMAT_VERSION}; upgrade gemel to open it."
            )
        try:
            return _read(manifest, folder)
        except (OSError, SafetensorError, KeyError, TypeError, AttributeError) as error:
            earlier, manifest = manifest, read_manifest(folder)
            if manifest == earlier:  # else a save overtook this reader
                raise GemelError(f"{folder} is damaged ({error}); copy it anew or make it again.") from error


def _write(bundle: Bundle, folder: Path) -> dict[str, Any]:
    def put(name: str, ending: str, write: Callable[[Path], object]) -> str:
        staged = _stage(folder, write)
        target = folder / f"{name}-{_digest(staged)}.{ending}"
        if target.exists() and _digest(target) in target.name:
            staged.unlink()  # Windows would refuse to replace it under a reader
        else:
            staged.replace(target)
        return target.name

    def put_document(name: str, text: str) -> str:
        return put(name, "json", lambda file: file.write_bytes(text.encode()))

    entry: dict[str, Any] = {"kind": bundle.kind}
    entry["documents"] = {name: put_document(name, text) for name, text in bundle.documents.items()}
    if bundle.arrays:
        arrays = {name: np.ascontiguousarray(array) for name, array in bundle.arrays.items()}
        entry["arrays"] = put(bundle.kind, "safetensors", lambda file: save_file(arrays, file))
    entry["parts"] = {name: _write(part, folder) for name, part in bundle.parts.items()}
    return entry


def _read(entry: Mapping[str, Any], folder: Path) -> Bundle:
    def checked(name: str) -> Path:
        if not DATA_FILE.fullmatch(name) or not re.search(f"-{_digest(folder / name)}[.]", name):
            raise OSError(f"{name} is not as it was written")
        return folder / name

    return Bundle(
        entry["kind"],
        {name: checked(file).read_bytes().decode() for name, file in entry["documents"].items()},
        load_file(checked(entry["arrays"])) if "arrays" in entry else {},
        {name: _read(part, folder) for name, part in entry["parts"].items()},
    )


def _stage(folder: Path, write: Callable[[Path], object]) -> Path:
    """Write a file through to the disk under a name that no reader looks at."""
    staged = folder / PARTIAL
    try:
        write(staged)
        staged.chmod((folder.stat().st_mode & 0o666) | 0o600)  # safetensors would keep it to its owner
        with staged.open("rb+") as file:
            os.fsync(file.fileno())
    except (OSError, SafetensorError) as error:
        staged.unlink(missing_ok=True)
        raise GemelError(
            f"Cannot write to {folder} ({error}); make room or choose another folder."
        ) from error
    return staged


def _replace(staged: Path, target: Path) -> None:
    """Windows refuses for the moment in which a reader has the target open."""
    for pause in RETRY_SECONDS:
        try:
            staged.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    staged.replace(target)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
