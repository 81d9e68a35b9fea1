"""The folder of a labelling, which only its owner can read, and the model that is pretrained in it."""

import json
import secrets
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gemel.classify.classifier import BaseClassifier
from gemel.data import Dataset
from gemel.errors import GemelError
from gemel.model import Model, as_model
from gemel.progress import Listener
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.disk import check_writable
from gemel.storage.manifest import MANIFEST, read_manifest
from gemel.storage.saved_folder import lock_folder

KIND = "labelling"
MODEL, CLASSIFIER, LABELS, PREDICTIONS = "model", "classifier", "labels.csv", "predictions.csv"
OUTGROWN = 2  # a pile of so many times the items that the model saw is pretrained on anew


def open_folder(folder: Path, kind: str) -> str:
    """Make the folder, or check that it is a labelling of this `kind` of items. Return its random ID."""
    with lock_folder(folder, KIND, force=True):
        if not (folder / MANIFEST).exists():
            with suppress(OSError):  # some disks have no modes
                folder.chmod(0o700)
            save_bundle(Bundle(KIND, {KIND: json.dumps({"id": secrets.token_hex(8), "kind": kind})}), folder)
        saved = json.loads(load_bundle(folder).documents[KIND])
    if saved["kind"] != kind:
        raise GemelError(f"{folder} holds labels of {saved['kind']}s, not of {kind}s; name another folder.")
    check_writable(folder)
    return str(saved["id"])


def open_model(folder: Path, data: Dataset, settings: BaseClassifier, listener: Listener) -> Model:
    """Return the folder's model. If it has none, pretrain one by the `settings`, or finish doing so."""
    out = folder / MODEL
    is_finished = (out / MANIFEST).exists() and "checkpoint" not in read_manifest(out).get("parts", ())
    if is_finished and OUTGROWN * (model := as_model(out)).history.documents > len(data.items):
        return model
    from gemel.training.pretrain import pretrain  # loads Numba, which reopening does not need

    own = {
        name: getattr(settings, name) for name in ("recipe", "budget", "steps", "seed", "threads", "device")
    }
    rows = replace(data, labels={})
    return pretrain(rows, **own, out=out, resume=not is_finished, force=True, progress=listener)
