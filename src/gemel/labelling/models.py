"""The model of a labelling: given, or pretrained in its folder, and perhaps a published one beside it."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import cast

from gemel.classify.classifier import BaseClassifier
from gemel.classify.features.intensities import calibrate
from gemel.labelling.learner import MOST_ROWS
from gemel.labelling.pile import Pile, hash_items
from gemel.labelling.store import Store
from gemel.media import ImageShape
from gemel.model import Model, as_model, image_shapes
from gemel.progress import Listener
from gemel.published import find_published, join_published
from gemel.recipes import Recipe
from gemel.recipes.settings import Media
from gemel.storage.manifest import MANIFEST, read_manifest
from gemel.validation import as_threads

PRETRAINED, SAMPLED_KEYS = "pretrained", 200  # in the log: keys of the items that the model has seen
LEAST_SEEN = 0.5  # of the pile; with less, the model is pretrained anew
PRETRAINING = ("recipe", "budget", "steps", "seed", "threads", "device")


class Models:
    """What is wrong with the `settings`, or cannot be downloaded, fails at once. Pretraining waits."""

    def __init__(
        self, settings: BaseClassifier, pile: Pile, store: Store, out: Path, listener: Listener
    ) -> None:
        self._settings, self._pile, self._store, data = settings, pile, store, pile.data
        self._out, self._listener = out, listener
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
        return self.joined() if len(self._pile.data) <= MOST_ROWS else self.own()

    @cached_property
    def image_shape(self) -> ImageShape:
        """The crop and ranges by which the model reads images, or will once it is pretrained."""
        data, recipe = self._pile.data, self._settings.recipe
        if self._own:
            return cast(ImageShape, image_shapes(calibrate(self._own, data).encoder)[0])
        return ImageShape.choose(data.items, (Recipe.load(recipe).media if recipe else None) or Media())

    def make_classifier(self) -> BaseClassifier:
        classifier = copy(self._settings)
        classifier.model = self.own()
        return classifier

    def _pretrain(self) -> Model:
        """Return the folder's model, or pretrain one there, or finish doing so."""
        out, data = self._out, replace(self._pile.data, labels={})
        keys = sorted(set(hash_items(data.items)) if data.is_sets else self._pile.keys)
        is_finished = (out / MANIFEST).exists() and "checkpoint" not in read_manifest(out).get("parts", ())
        if is_finished and _measure_overlap(keys, self._store.read().values.get(PRETRAINED)) > LEAST_SEEN:
            return as_model(out)
        from gemel.training.pretrain import pretrain  # loads Numba, which reopening does not need

        settings = {name: getattr(self._settings, name) for name in PRETRAINING}
        model = pretrain(data, **settings, out=out, resume=True, force=True, progress=self._listener)
        self._store.record({PRETRAINED: keys[:SAMPLED_KEYS]})
        return model


def _measure_overlap(keys: Sequence[str], earlier: Sequence[str] | None) -> float:
    """Estimate the share of the sorted `keys` that an earlier pile had, from its smallest ones (MinHash)."""
    if not earlier:
        return 0
    sample = keys[: bisect_right(keys, earlier[-1])]
    return len(set(sample).intersection(earlier)) / max(len(sample), 1)
