"""A saved folder's table of contents, with its format version and a digest of itself."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.storage.disk import hash_json

MANIFEST = "manifest.json"
# Raise it whenever an earlier gemel would misread or fail to read what is saved, and add fixtures.
FORMAT_VERSION = 2
DIGEST_LETTERS = 16
DATA_FILE = re.compile(rf"[\w-]+-(?P<digest>[0-9a-f]{{{DIGEST_LETTERS}}})\.(json|safetensors)")


def write_manifest(folder: Path, tree: Mapping[str, Any]) -> None:
    manifest = {"format": "gemel", "version": FORMAT_VERSION, **tree}
    (folder / MANIFEST).write_bytes(json.dumps({**manifest, "digest": _digest(manifest)}, indent=1).encode())


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a folder's manifest. Refuse one that is not gemel's, is damaged or is of a later version."""
    if not folder.exists():
        raise GemelError(f"The folder {folder} does not exist; check the path.")
    if not (folder / MANIFEST).is_file():
        raise GemelError(f"{folder} has no {MANIFEST}; give a folder that gemel wrote.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError) as error:
        raise read_error(folder / MANIFEST, error) from error
    if not isinstance(manifest, dict) or manifest.get("format") != "gemel":
        raise GemelError(f"{folder / MANIFEST} is not gemel's; give a folder that gemel wrote.")
    if isinstance(version := manifest.get("version"), int) and version > FORMAT_VERSION:
        raise GemelError(
            f"{folder} has format version {version}, but this gemel reads up to version {FORMAT_VERSION}; "
            "upgrade gemel to open it."
        )
    if "digest" in manifest and manifest.pop("digest") != _digest(manifest):
        raise read_error(folder / MANIFEST, "it is not as it was written")
    return manifest


def read_error(path: Path, cause: Exception | str) -> GemelError:
    """Return the error for a saved file or folder that cannot be read."""
    if isinstance(cause, PermissionError):
        return GemelError(f"{path} cannot be read ({cause.strerror}); check its permissions.")
    return GemelError(f"{path} is damaged ({cause}); copy it anew, or make it again in a new folder.")


def _digest(manifest: Mapping[str, Any]) -> str:
    """Hash the content and not the bytes, so that other line ends or indents do no harm."""
    return hash_json(manifest)[:DIGEST_LETTERS]
