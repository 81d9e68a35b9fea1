"""What each screen of the page is sent. Nothing here waits for a fit."""

import os
import shlex
import subprocess
from collections.abc import Collection
from dataclasses import asdict
from functools import lru_cache, partial
from itertools import islice
from pathlib import PurePath
from typing import Any, Literal

from gemel.data.dataset import CHOSEN
from gemel.errors import GemelError
from gemel.labelling.answers import CLASS, TAGS, Answers
from gemel.labelling.cards import BRIEF, TINY, WHOLE, Guess, explain, make_card
from gemel.labelling.curve import read_curve
from gemel.labelling.drawing import draw_rows
from gemel.labelling.folder import CLASSIFIER
from gemel.labelling.labelling import EXPORT, Labelling
from gemel.labelling.scoring import Doubt, Score
from gemel.labelling.worker import Worker

Source = Literal["topic", "words", "meaning", "similar", "like", "class", "skipped"]
Json = dict[str, Any]

AHEAD = 18  # texts that the page holds, so that the next one never waits; of sets and media, a third
PAGE = {"text": 12, "image": 24, "sound": 12}
EXAMPLES = {"text": 3, "image": 8, "sound": 4}  # of a topic


class Views:
    def __init__(self, work: Labelling, worker: Worker) -> None:
        self._work, self._worker, self._pile = work, worker, work.pile
        self._guesses_of = lru_cache(maxsize=1)(lambda fit: dict[int, Guess]())
        crop = work.image_shape.crop if work.pile.data.kind == "image" else None
        self._card = partial(make_card, work.pile, crop=crop)

    def state(self) -> Json:
        work, worker, data = self._work, self._worker, self._pile.data
        answers, fit, score, progress = work.store.read(), work.fit, worker.score, worker.progress
        return {
            "version": work.id,
            "decisions": [{"key": "labels", **describe_classes(answers)}],
            "pile": {
                "name": PurePath(self._pile.name).name,
                "size": len(data),
                "kind": data.kind,
                "sets": data.is_sets,
                "withCopies": int(self._pile.copies.sum()),
            },
            "labelled": len(answers.labels),
            "skipped": len(answers.skipped),
            "counts": list(answers.counts.items()),
            "revision": answers.revision,
            "model": {
                "progress": progress
                and {"fraction": progress.fraction, "seconds": round(progress.seconds_left)},
                "fits": worker.fits,
                "labels": len(fit.answers.labels) if fit and fit.head else 0,
                "isCurrent": bool(fit and fit.answers.digest == answers.digest),
                "error": worker.error,
            },
            "score": {
                "of": worker.scored,
                "isCurrent": worker.scored == answers.revision,
                "accuracy": asdict(score.accuracy) if score and score.accuracy else None,
                "doubts": len(self._open_doubts(answers)),
            },
            "export": self._describe_export(answers),
            "isExporting": work.is_exporting,
        }

    def next_cards(self, shown: str | None, *, only_random: bool) -> Json:
        """Return the next rows, and whether the one whose key is `shown` has been answered meanwhile.

        A row that was drawn at random has no guess and no marked word, which would sway its label.
        """
        answers, fit, cards = self._work.store.read(), self._work.fit, []
        chosen = fit.chosen if fit and not only_random else ()
        is_light = self._pile.data.kind == "text" and not self._pile.data.is_sets
        drawn, known = draw_rows(chosen, answers, AHEAD if is_light else AHEAD // 3), self._guesses_of(fit)
        if fit:
            known |= explain(fit, [row for row, how in drawn.items() if how == CHOSEN and row not in known])
        for row, how in drawn.items():
            guesses, reasons = known[row] if how == CHOSEN and row in known else ([], {})
            card = self._card(answers, row, WHOLE, reasons=reasons)
            cards.append(card | {"drawn": how, "guesses": guesses})
        return {"cards": cards, "isAnswered": self._pile.rows.get(shown or "") in answers.drawn}

    def topics(self) -> list[Json]:
        self._check_model()
        answers, data = self._work.store.read(), self._pile.data
        return [
            {
                "words": topic.words,
                "size": len(topic.rows),
                "labelled": sum(row in answers.labels for row in topic.rows),
                "cards": [self._card(answers, row, TINY) for row in topic.rows[: EXAMPLES[data.kind]]],
            }
            for topic in self._work.topics()
        ]

    def listing(self, source: Source, query: str, passed: Collection[str]) -> Json:
        """Return a page of the rows that were found, without those whose keys are `passed`."""
        answers, pile = self._work.store.read(), self._pile
        rows, words = self._find(source, query, answers)
        if source in ("topic", "similar", "meaning"):
            rows = [row for row in rows if row not in answers.drawn]
        shown = islice((row for row in rows if pile.keys[row] not in passed), PAGE[pile.data.kind] + 1)
        sought = query if source in ("words", "meaning") else ""
        cards = [self._card(answers, row, BRIEF, query=sought) for row in shown]
        page = cards[: PAGE[pile.data.kind]]
        return {"size": len(rows), "words": words, "cards": page, "hasMore": len(cards) > len(page)}

    def score(self) -> Json:
        self._worker.wake(for_score=True)
        answers, score = self._work.store.read(), self._worker.score
        score = score or Score(0, 0, 0)
        doubts = [
            self._card(answers, each.row, BRIEF)
            | {"guess": sorted(each.prediction) if isinstance(each.prediction, set) else [each.prediction]}
            for each in self._open_doubts(answers)[: PAGE["text"]]
        ]
        waiting = sum(how != answers.fairly_drawn[row] for row, how in answers.drawn.items())
        live = {"random": answers.count_random(answers.labels), "curve": read_curve(answers)}
        return asdict(score) | live | {"doubts": doubts, "waiting": waiting}

    def _describe_export(self, answers: Answers) -> Json | None:
        if not (saved := answers.values.get(EXPORT)):
            return None
        words = ["gemel", "predict", str(self._work.folder / CLASSIFIER), "new.csv", "-o", "predicted.csv"]
        return {
            "labels": saved["labels"],
            "isCurrent": saved["digest"] == answers.digest,
            "hasClassifier": saved["classifier"],
            "folder": str(self._work.folder.resolve()),
            "command": subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words),
        }

    def _open_doubts(self, answers: Answers) -> list[Doubt]:
        """Return those whose labels have not been looked at again, or changed to what the model says."""
        return [
            each
            for each in (self._worker.score.doubts if self._worker.score else ())
            if answers.labels.get(each.row, each.prediction) != each.prediction
            and not answers.given[each.row].get("checked")
        ]

    def _find(self, source: Source, query: str, answers: Answers) -> tuple[Collection[int], Collection[str]]:
        """Return the rows, and a topic's words."""
        work = self._work
        if source == "class":
            return answers.find_rows(query)[::-1], ()
        if source == "skipped":
            return answers.skipped, ()
        if source == "words":
            return work.search(query), ()
        self._check_model()
        if source == "meaning":
            return work.search(query, by="meaning"), ()
        if source == "like":
            return work.finder.like_class(query, answers, work.fit), ()
        if source == "similar" and query in self._pile.rows:
            return work.finder.like_rows([self._pile.rows[query]]), ()
        if source == "topic" and query.isdecimal() and int(query) < len(work.topics()):
            return work.topics()[int(query)].rows, work.topics()[int(query)].words
        raise GemelError("This is no longer in the pile; go back to its topics.")

    def _check_model(self) -> None:
        if not self._worker.fits:
            raise GemelError("gemel is still reading the pile; this will be ready when it has finished.")


def describe_classes(answers: Answers) -> Json:
    return {
        TAGS: answers.values.get(TAGS),
        **{CLASS + id_: name for id_, name in answers.with_prefix(CLASS).items()},
    }
