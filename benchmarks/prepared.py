"""A corpus that is prepared once for many runs, each as `gemel.pretrain` would do it."""

import tempfile
from pathlib import Path

from joblib import cpu_count

from gemel import Recipe
from gemel.data import read_documents
from gemel.history import History
from gemel.training.checkpoint import Checkpoint
from gemel.training.engines import TextEngines
from gemel.training.starting import first_model
from gemel.training.texts import prepare_corpus
from gemel.training.training import Training


def silent(_):
    pass


class Prepared:
    def __init__(self, texts, recipe, **options):
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        settings = Recipe.load(recipe).with_options(options).resolved()
        self._corpus = prepare_corpus(read_documents(texts), Path(self._folder.name), settings, None, silent)

    def train(self, recipe, seconds=None, *, steps=None, seed=0, threads=None, **options):
        """`recipe` must prepare text as the one that this corpus was prepared for."""
        settings = Recipe.load(recipe).with_options(options).resolved()
        history = History(budget=seconds, steps=steps, seed=seed, finished=False)
        start = Checkpoint(first_model(self._corpus, settings, None, history), {})
        return Training(TextEngines(self._corpus, threads or cpu_count()), settings, silent).run(start)
