"""The model of a labelling: given, or pretrained in its folder, and perhaps a published one beside it."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from threading import Lock

from gemel.classify.classifier import BaseClassifier
from gemel.data import Dataset
from gemel.model import Model, as_model
from gemel.progress import Listener
from gemel.published import find_published, join_published
from gemel.storage.manifest import MANIFEST, read_manifest
from gemel.text.sampling import MOST_ROWS
from gemel.validation import as_threads

OUTGROWN = 2  # a pile of so many times the items that the model saw is pretrained on anew
PRETRAINING = ("recipe", "budget", "steps", "seed", "threads", "device")


class Models:
    """What is wrong with the `settings`, or cannot be downloaded, fails at once. Pretraining waits."""

    def __init__(self, settings: BaseClassifier, data: Dataset, out: Path, listener: Listener) -> None:
        self._settings, self._data, self._out, self._listener = settings, data, out, listener
        self._own, self._lock = settings.given_model(), Lock()
        settings.as_dataset(data.take([0]), model=self._own)  # refuses another kind
        self.config = settings.check_parameters(data)
        self._published = None
        if settings.published is not None:
            self._published = find_published(settings.published, data.kind, data.items, listener)

    def own(self) -> Model:
        with self._lock:
            self._own = self._own or self._pretrain()
            return self._own

    def joined(self) -> Model:
        return join_published(self.own(), self._published, as_threads(self._settings.threads), self._listener)

    def for_whole_pile(self) -> Model:
        """A published model is too slow for more rows than it has encoded for the learner."""
        return self.joined() if len(self._data) <= MOST_ROWS else self.own()

    def make_classifier(self) -> BaseClassifier:
        classifier = copy(self._settings)
        classifier.model = self.own()
        return classifier

    def _pretrain(self) -> Model:
        """Return the folder's model, or pretrain one there, or finish doing so."""
        out, data = self._out, replace(self._data, labels={})
        is_finished = (out / MANIFEST).exists() and "checkpoint" not in read_manifest(out).get("parts", ())
        if is_finished and OUTGROWN * (model := as_model(out)).history.documents > len(data.items):
            return model
        from gemel.training.pretrain import pretrain  # loads Numba, which reopening does not need

        settings = {name: getattr(self._settings, name) for name in PRETRAINING}
        return pretrain(
            data, **settings, out=out, resume=not is_finished, force=True, progress=self._listener
        )
