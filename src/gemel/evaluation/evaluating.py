"""`evaluate`, which tells from the thing and the data which score is meant."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from gemel.api import load
from gemel.data.files import STANDARD_INPUT, existing
from gemel.data.reading import Reading
from gemel.errors import GemelError
from gemel.evaluation.classifiers.fitted import score_classifier
from gemel.evaluation.classifiers.results import ClassifierScore
from gemel.evaluation.cooccurrence import Cooccurrences
from gemel.evaluation.reuse import DEFAULT_K, ReuseScores, read_known, score_reuse
from gemel.evaluation.senteval import SentenceScores, score_sentences
from gemel.evaluation.senteval_tasks import is_senteval, read_tasks
from gemel.evaluation.word_pairs import NotPairsError, read_word_pairs
from gemel.evaluation.word_similarity import WordScores, score_word_pairs, with_similarity, word_scorer
from gemel.model import as_model
from gemel.reuse import Reuse
from gemel.search import Index


def evaluate(
    thing: Any,
    data: str | os.PathLike[str],
    *,
    similarity: str | None = None,
    protocol: str | None = None,
    tasks: Iterable[str] | None = None,
    min_grade: float | None = None,
    k: Iterable[int] | None = None,
    threads: int | None = None,
    reading: Reading | None = None,
) -> WordScores | SentenceScores | ClassifierScore | ReuseScores:
    """Score a model on word pairs or SentEval, a classifier on labelled texts, reuse on known quotations.

    A path will do for each. On word pairs and SentEval, a classifier stands for its model.
    `Cooccurrences` are scored on word pairs. `similarity` replaces the model's own. `protocol` ("probe",
    the default, or "full") and `tasks` are for SentEval. Known quotations count from `min_grade` up, and
    recall is given at each of `k`.
    """
    if not isinstance(data, str | os.PathLike):
        raise GemelError(f"The data is a {type(data).__name__}; give the path of a file or a folder.")
    reading = reading or Reading()
    on_senteval = is_senteval(existing([data])[0])
    if (protocol or tasks) and not on_senteval:
        raise GemelError(f"{data} holds no SentEval tasks; name their folder, or drop --protocol and --task.")
    thing = load(thing) if isinstance(thing, str | os.PathLike) else thing
    if isinstance(thing, Reuse):
        if similarity:
            raise GemelError("Matches are ranked by their scores; drop --similarity.")
        return score_reuse(thing, read_known(data, reading), min_grade=min_grade, k=tuple(k or DEFAULT_K))
    if min_grade is not None or k:
        raise GemelError("--min-grade and -k are for a folder that gemel reuse wrote; drop them.")
    if isinstance(thing, Cooccurrences):
        scorer = partial(thing.similarity, similarity=similarity or "cosine")
        return score_word_pairs(scorer, read_word_pairs(data, reading))
    if hasattr(thing, "predict_proba"):
        try:
            if not (similarity or on_senteval):
                return score_classifier(thing, data, reading)
        except GemelError:
            if reading.text or reading.label or not _holds_pairs(data, reading):
                raise
        thing = thing.model_
    model = as_model(thing.model if isinstance(thing, Index) else thing)
    if on_senteval:
        encoder = with_similarity(model, similarity)
        return score_sentences(
            encoder.encode,
            read_tasks(data, tasks),
            protocol=protocol or "probe",
            similarity=encoder.similarity,
            threads=threads,
        )
    try:
        return score_word_pairs(word_scorer(model, similarity), read_word_pairs(data, reading))
    except NotPairsError:
        raise GemelError(
            f"{data} holds neither word pairs (two words and a score a line) nor SentEval's tasks; to score "
            f"a model on labelled texts, run: gemel fit {data} --model MODEL -o CLASSIFIER"
        ) from None


def _holds_pairs(data: str | os.PathLike[str], reading: Reading) -> bool:
    if Path(data) == STANDARD_INPUT:  # it has been read
        return False
    try:
        return bool(read_word_pairs(data, reading.quiet()))
    except GemelError:
        return False
