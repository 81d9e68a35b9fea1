"""The folder of a labelling, which only its owner can read."""

import json
import secrets
from contextlib import suppress
from pathlib import Path

from gemel.errors import GemelError
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.disk import check_writable
from gemel.storage.manifest import MANIFEST, read_manifest
from gemel.storage.saved_folder import lock_folder

KIND = "labelling"
MODEL, CLASSIFIER, LABELS, PREDICTIONS = "model", "classifier", "labels.csv", "predictions.csv"


def read_seed(folder: Path, otherwise: int) -> int:
    """Return the seed that the folder was made with, by which its random rows are drawn for good."""
    if not (folder / MANIFEST).is_file() or read_manifest(folder).get("kind") != KIND:
        return otherwise
    return int(json.loads(load_bundle(folder).documents[KIND])["seed"])


def open_folder(folder: Path, kind: str, seed: int) -> str:
    """Make the folder, or check that it is a labelling of this `kind` of items. Return its random ID."""
    with lock_folder(folder, KIND, force=True):
        if not (folder / MANIFEST).exists():
            with suppress(OSError):  # some disks have no modes
                folder.chmod(0o700)
            facts = {"id": secrets.token_hex(8), "kind": kind, "seed": seed}
            save_bundle(Bundle(KIND, {KIND: json.dumps(facts)}), folder)
        saved = json.loads(load_bundle(folder).documents[KIND])
    if saved["kind"] != kind:
        raise GemelError(f"{folder} holds labels of {saved['kind']}s, not of {kind}s; name another folder.")
    check_writable(folder)
    return str(saved["id"])
