"""An unfinished run on disk: a usable model, and beside it the state of the stage under way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gemel.errors import GemelError, warn
from gemel.model import Model
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.disk import WriteError, describe_error
from gemel.storage.manifest import MANIFEST
from gemel.text.tokeniser import MIN_DOCUMENTS


@dataclass(frozen=True)
class Checkpoint:
    """A model and the state of its stage under way, from which a run goes on exactly."""

    model: Model
    state: Mapping[str, NDArray[Any]]  # empty once the run has finished

    def save(self, path: Path) -> None:
        bundle = self.model.to_bundle()
        parts = {"checkpoint": Bundle("checkpoint", arrays=self.state)} if self.state else {}
        save_bundle(replace(bundle, parts={**bundle.parts, **parts}), path)

    def save_or_warn(self, path: Path) -> None:
        """Save while the run goes on, which a full disk is no reason to end."""
        try:
            self.save(path)
        except WriteError as error:
            message = (
                f"Cannot write a checkpoint to {path} ({describe_error(error.__cause__)}), "
                "but training goes on; correct that before it ends."
            )
            warn(message, stacklevel=2)

    @staticmethod
    def load(path: Path) -> "Checkpoint":
        bundle = load_bundle(path)
        state = bundle.parts["checkpoint"].arrays if "checkpoint" in bundle.parts else {}
        model = Model.from_bundle(bundle)
        if not state and not model.history.finished:
            raise GemelError(
                f"{path} is a copy of a stopped model, without its checkpoint; train on with --from."
            )
        return Checkpoint(model, state)

    @staticmethod
    def find(path: Path, start: Model, *, force: bool) -> "Checkpoint | None":
        """Return the run in `path`, if any, which must have begun as `start`. `force` gives up another."""
        if not (path / MANIFEST).exists():
            return None
        try:
            found = Checkpoint.load(path)
            found._check_same_run(start, path)
        except GemelError:
            if force:
                return None
            raise
        return found

    def _check_same_run(self, start: Model, path: Path) -> None:
        """Refuse to go on with anything other than what the run began with."""
        saved, history = self.model.history, start.history
        data = "other text" if start.kind == "text" else f"other {start.kind}s"
        sameness = {
            data: saved.fingerprint == history.fingerprint,
            "another recipe": self.model.recipe == start.recipe,
            "another seed": saved.seed == history.seed,
            "another budget or number of steps": (saved.budget, saved.steps)
            == (history.budget, history.steps),
            "another model to start from": saved.earlier == history.earlier,
        }
        for difference, same in sameness.items():
            if not same:
                raise GemelError(
                    f"The run in {path} began with {difference}; repeat it as it began, "
                    "or start anew with --force."
                )


def saved_min_documents(path: Path) -> int:
    """Return the `min_documents` of the run in `path`. One that an earlier release began kept every word."""
    return Checkpoint.load(path).model.history.min_documents if (path / MANIFEST).exists() else MIN_DOCUMENTS
