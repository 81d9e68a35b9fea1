"""`Labelling`: all that `gemel label` does, without a browser."""

import secrets
from collections.abc import Iterable, Iterator, Set
from pathlib import Path
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any, Literal

from gemel.classify import Suggestion
from gemel.classify.classifier import BaseClassifier
from gemel.data import Reading
from gemel.data.dataset import CHOSEN, LIKE
from gemel.data.files import Location, Locations, as_paths
from gemel.data.labels import spelling_key
from gemel.data.reading import DEFAULT_READING
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.evaluation.classifiers.metrics import Estimate
from gemel.evaluation.classifiers.pile import FEWEST_RANDOM
from gemel.labelling.answers import CLASS, NONE, TAGS, Answers
from gemel.labelling.curve import add_point
from gemel.labelling.drawing import draw_rows
from gemel.labelling.exporting import Export, save_classifier, write_labels, write_predictions
from gemel.labelling.finding import Finder
from gemel.labelling.folder import CLASSIFIER, LABELS, MODEL, PREDICTIONS, open_folder, read_seed
from gemel.labelling.learner import Fit, Learner
from gemel.labelling.models import Models
from gemel.labelling.pile import Pile
from gemel.labelling.scoring import Score, score_in_steps
from gemel.labelling.store import Store
from gemel.labelling.takeover import choose_column, describe_start, read_labels, take_over
from gemel.media import ImageShape
from gemel.model import Model
from gemel.progress import Listener, Progress, as_listener
from gemel.storage.atomic import lock_output
from gemel.validation import as_count
from gemel.workflows.outputs import check_apart, check_file

if TYPE_CHECKING:
    from gemel.classify.topics import Topic

Rows = int | Suggestion | Iterable[int | Suggestion]

EXPORT = "export"  # in the log: what the page last saved


class Labelling:
    """The labels of the rows in the files `data`, kept in `folder`, and a classifier that learns from them.

    Each change is on disk when its call returns. Labels in the files are taken over. `parameters` are a
    `Classifier`'s. With no `model` among them, one is pretrained in the folder when it is first needed.
    A row is a number in `pile.data`, which holds each of the files' rows once.
    """

    def __init__(
        self,
        data: Locations,
        folder: Location,
        *,
        reading: Reading = DEFAULT_READING,
        progress: bool | Listener | None = None,
        **parameters: Any,
    ) -> None:
        self.folder, self.listener, self._paths = Path(folder), as_listener(progress), as_paths(data)
        settings, self._fitting, self._exporting = BaseClassifier(**parameters), RLock(), Lock()
        check_apart(self.folder, self._paths)
        seed = read_seed(self.folder, as_count(settings.seed, "seed", 0))
        self.pile = Pile.read(self._paths, reading, seed)
        self.store = Store(self.folder, self.pile)
        reading = choose_column(self.pile, reading, self.store.read(), self.folder)
        (self.column,), labelled = reading.labels, read_labels(self._paths, self.pile, reading)
        self._models = Models(settings, self.pile, self.store, self.folder / MODEL, self._tell)
        self.finder = Finder(self.pile.data, self._models.for_whole_pile, settings.seed)
        self.id = open_folder(self.folder, self.pile.data.kind, seed)
        take_over(self.store, self.pile, labelled, reading)
        self._tell(Progress(describe_start(self.pile, self.store.read(), self.column if labelled else None)))
        self._learner: Learner | None = None
        self.fit: Fit | None = None
        """What the last `refit` gave."""

    # Labels and classes

    @property
    def labels(self) -> dict[int, Any]:
        """By row, its class or its set of tags."""
        return dict(self.store.read().labels)

    @property
    def classes(self) -> list[str]:
        return self.store.read().classes

    def label(self, rows: Rows, label: str | Set[str] | None) -> None:
        """Give rows a class, which may be new or `NONE`, or a set of tags. None skips them.

        Give a `Suggestion` and not its row, so that the score can tell how it was drawn.
        """
        answers, values, ids = self.store.read(), dict[str, Any](), list[str]()
        names = [] if label is None else sorted(map(str, label if isinstance(label, Set) else [label]))
        for name in (name for name in names if spelling_key(name) != NONE):
            if not (found := answers.find_ids(name)):
                found = [secrets.token_hex(4)]
                values[CLASS + found[0]] = name
            ids.append(found[0])
        values |= {TAGS: True} if isinstance(label, Set) and not answers.has_tags else {}
        for each in rows if isinstance(rows, Iterable) else [rows]:
            row, drawn = (each.row, each.drawn) if isinstance(each, Suggestion) else (each, LIKE)
            value = {"classes": None if label is None else ids, "drawn": answers.drawn.get(row, drawn)}
            values[self._key(row)] = value
        self.store.change(values)

    def rename(self, old: str, new: str) -> None:
        """Rename a class. If `new` is another's name, the two are merged."""
        self.store.change(dict.fromkeys(self._class_keys(old), new))

    def delete(self, name: str) -> None:
        """Delete a class. Rows that have no other are unlabelled again."""
        self.store.change(dict.fromkeys(self._class_keys(name), False))

    # Finding rows

    def topics(self) -> "list[Topic]":
        return self.finder.topics()

    def search(self, query: str, *, by: Literal["words", "meaning"] = "words") -> list[int]:
        """Return the rows that have words of `query`, or are nearest to it in meaning, the best first."""
        if by not in ("words", "meaning"):
            raise GemelError(f"Cannot search by {by!r}; search by words or by meaning.")
        return self.finder.with_words(query) if by == "words" else self.finder.with_meaning(query)

    def suggest(self, n: int = 20, *, like: str | None = None) -> list[Suggestion]:
        """Refit, and return the rows to label next. Those drawn at random have no prediction.

        With `like`, they are the rows most likely to have that class.
        """
        count, fit, data = as_count(n, "n", 1), self.refit(), self.pile.data
        if like is None:
            chosen = fit.chosen if count <= len(fit.chosen) else self._get_learner().choose(fit, count)
            drawn = draw_rows(chosen, fit.answers, count)
        else:
            drawn = dict.fromkeys(self.finder.like_class(like, fit.answers, fit)[:count], LIKE)
        guesses = (fit.predict(row) if how == CHOSEN else (None, None) for row, how in drawn.items())
        return [
            Suggestion(row, item, prediction, confidence, drawn[row])
            for row, item, (prediction, confidence) in zip(
                drawn, data.take(drawn).rows(), guesses, strict=True
            )
        ]

    # Learning

    @property
    def image_shape(self) -> ImageShape:
        """The crop and the ranges of values by which images are read, and shown."""
        return self._models.image_shape

    def model(self) -> Model:
        """Return the model, which the first call may have to pretrain."""
        return self._models.joined()

    def refit(self) -> Fit:
        """Learn from the labels as they are now, unless that has been done."""
        with self._fitting:
            learner, answers = self._get_learner(), self.store.read()
            if not (self.fit and self.fit.answers is answers):
                self.fit = learner.fit(answers, self.fit)
            return self.fit

    def score(self) -> Score:
        """Return the estimated accuracy, the classes' shares and scores, and the labels to check again."""
        *_, score = self.score_in_steps()
        assert score
        return score

    def score_in_steps(self) -> Iterator[Score | None]:
        """Yield None after each part of the work of `score`, and then its result."""
        for score in score_in_steps(fit := self.refit()):
            if score:
                add_point(self.store, fit.answers, score)
            yield score

    @property
    def is_exporting(self) -> bool:
        return self._exporting.locked()

    def export(self, labels: Location | None = None, *, force: bool = False) -> Export:
        """Save in the folder a classifier with its report, and tables of the labels and the predictions.

        `labels` names another file for those, and `force` replaces an earlier export there.
        """
        answers, table = self.store.read(), self.folder / LABELS if labels is None else Path(labels)
        saved, predictions = self.folder / CLASSIFIER, self.folder / PREDICTIONS
        if not answers.labels:
            raise GemelError(
                f"{self.folder} holds no labels for {self.pile.name}; name the folder that you labelled in."
            )
        check_file(table, self._paths)
        with self._exporting:
            write_labels(self.pile, answers, self.column, table, force=force or labels is None)
            result = Export(table, len(answers.labels))
            if len(set(answers.labels.values())) > 1:
                with lock_output(predictions, force=True):
                    classifier, accuracy = self._models.make_classifier(), self._estimate(answers)
                    found = save_classifier(answers, self.column, classifier, accuracy, saved, self.listener)
                    self.listener(Progress(f"Predicting for all {len(self.pile.table):,} rows."))
                    write_predictions(self.pile, answers, self.column, classifier, predictions)
                result = Export(table, result.rows, saved, predictions, found)
        if labels is None:
            facts = {"labels": result.rows, "digest": answers.digest, "classifier": bool(result.classifier)}
            self.store.record({EXPORT: facts})
        return result

    def _estimate(self, answers: Answers) -> Estimate | None:
        """Return the accuracy that `score` gives for `answers`, which may no longer be the latest."""
        if answers.count_random(answers.labels) < FEWEST_RANDOM:
            return None
        with self._fitting:
            fit = self._get_learner().fit(answers, self.fit)
        *_, score = score_in_steps(fit)
        return score.accuracy if score else None

    def _tell(self, progress: Progress) -> None:
        self.listener(progress)  # which a server replaces

    def _get_learner(self) -> Learner:
        self._learner = self._learner or Learner(self.model(), self.pile, self._models.config)
        return self._learner

    def _key(self, row: int) -> str:
        if not 0 <= row < len(self.pile.keys):
            raise GemelError(f"There is no row {row}; give a number from 0 to {len(self.pile.keys) - 1}.")
        return self.pile.keys[row]

    def _class_keys(self, name: str) -> list[str]:
        if not (ids := self.store.read().find_ids(name)):
            raise GemelError(f"There is no class {name!r}; give one of {listed(self.classes)}.")
        return [CLASS + id_ for id_ in ids]
