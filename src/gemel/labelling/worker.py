"""The thread behind the page. It pretrains, refits after each change, and scores when it has time."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread, current_thread

from gemel.errors import GemelError
from gemel.labelling.answers import Answers
from gemel.labelling.labelling import Labelling
from gemel.labelling.scoring import Score
from gemel.progress import Progress

POLL_SECONDS = 1  # for the changes of other programs
PAUSE_SECONDS = 0.3  # after a fit, in which the page fetches its new rows before any score is begun
STOP_SECONDS = 5  # to end a step of pretraining, and tidy up
# A score takes five fits. Unless somebody is looking at it, it waits for so many new labels and such a share.
NEW_LABELS, NEW_SHARE = 10, 0.08


class Worker:
    def __init__(self, work: Labelling) -> None:
        self.fits, self.error = 0, ""
        self.progress: Progress | None = None
        self.score: Score | None = None
        self.scored = ""
        """The revision of the labels that the `score` is of."""
        self._work, self._wake, self._stop, self._is_score_wanted = work, Event(), Event(), False
        self._thread = Thread(target=self._run, daemon=True)
        self._tell, work.listener = work.listener, self._listen

    @contextmanager
    def running(self) -> Iterator[None]:
        self._thread.start()
        try:
            yield
        finally:
            self._stop.set()
            self._wake.set()
            self._thread.join(STOP_SECONDS)

    def wake(self, *, for_score: bool = False) -> None:
        self._is_score_wanted |= for_score
        self._wake.set()

    def _listen(self, progress: Progress) -> None:
        if current_thread() is self._thread:
            if self._stop.is_set():
                raise KeyboardInterrupt
            self.progress = progress if progress.step is not None else self.progress
        self._tell(progress)

    def _run(self) -> None:
        """After a failure, random rows can still be labelled, and the next change is tried anew."""
        has_model = False
        with suppress(KeyboardInterrupt):
            while not self._stop.is_set():
                try:
                    self._work.model()
                    has_model = True
                    self._keep_up()
                except Exception as error:
                    is_expected = isinstance(error, GemelError | OSError)
                    self.error = str(error) if is_expected else "gemel failed; its terminal says why."
                    self._tell(Progress(f"Error: {error}" if is_expected else traceback.format_exc()))
                    if not has_model:
                        return
                    self._wake.clear()
                    self._wake.wait()

    def _keep_up(self) -> None:
        work, steps, revision = self._work, None, ""
        while not self._stop.is_set():
            self._wake.clear()
            answers = work.store.read()
            if not (self.fits and work.fit and work.fit.answers.revision == answers.revision):
                work.refit()
                self.fits, self.error = self.fits + 1, ""
                self._wake.wait(PAUSE_SECONDS)
            elif steps:
                if score := next(steps):
                    self.score, self.scored, steps = score, revision, None
            elif self._is_score_due(answers):
                steps, revision = work.score_in_steps(), answers.revision
            else:
                self._wake.wait(POLL_SECONDS)

    def _is_score_due(self, answers: Answers) -> bool:
        is_wanted, self._is_score_wanted = self._is_score_wanted, False
        if self.score is None:
            return True
        new = abs(len(answers.labels) - self.score.labels)
        is_far = new >= max(NEW_LABELS, NEW_SHARE * self.score.labels)
        return (is_wanted or is_far) and self.scored != answers.revision
