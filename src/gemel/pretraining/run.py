"""`pretrain`: checks what it is given, prepares the corpus, trains, and saves."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gemel.errors import GemelError, GemelWarning, needing
from gemel.history import History
from gemel.model import Model, as_model
from gemel.pretraining import health
from gemel.pretraining.allowance import as_count, as_seconds, as_threads, check_device
from gemel.pretraining.checkpoint import Checkpoint
from gemel.pretraining.choosing import check_engines, choose_recipe
from gemel.pretraining.preparing import TextData, untrained_model
from gemel.pretraining.progress import Listener, Progress, as_listener, clock_time
from gemel.pretraining.training import Training
from gemel.read import Reading
from gemel.read.media import kind_of, peekable
from gemel.recipes import Recipe
from gemel.store.output import claim
from gemel.store.scratch import scratch_folder

if TYPE_CHECKING:
    from gemel.pretraining.media import MediaData

Location = str | os.PathLike[str]


def pretrain(
    data: Any,
    *,
    recipe: Location | Recipe | None = None,
    budget: str | float | None = None,
    steps: int | None = None,
    options: Mapping[str, object] | None = None,
    targets: Mapping[str, Any] | None = None,
    start_from: Model | Location | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    out: Location | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool | Listener | None = None,
    checkpoint_every: str | float = "1m",
    reading: Reading | None = None,
    snapshots: Callable[[Model], object] | None = None,
) -> Model:
    """Train an encoder on texts, images or sounds: one path, or an iterable of items and `Path`s.

    `budget` bounds the training time, and a small corpus needs less; `steps` replaces it where a run
    must repeat exactly. `options` change the recipe's settings. `start_from` trains a model further.
    With `out`, the model and its checkpoints are saved there, and `resume` takes up a stopped run.
    Ctrl-C saves to `out` and is raised again; with no `out` it gives the model as it stands.
    `progress` is True for lines on standard error, or a function that takes each `Progress`.
    `targets` (provisional) adds subclasses of `gemel.neural.targets.Target` to the last stage, or for
    images and sounds of `gemel.neural.vision.targets.Target`.
    `snapshots` is given the model, off the clock, after each of the run's first three quarters.
    """
    if budget is not None and steps is not None:
        raise GemelError("A budget and a number of steps were both given; give one of them.")
    if resume and out is None:
        raise GemelError("There is no run to resume; name its folder as out.")
    check_device(device)
    earlier = None if start_from is None else as_model(start_from)
    history = History(
        seed=as_count(seed, "seed", 0),
        threads=as_threads(threads),
        budget=None if budget is None else as_seconds(budget),
        steps=None if steps is None else as_count(steps, "steps", 0),
        finished=False,
        earlier=earlier.history if earlier else None,
    )
    between_checkpoints = as_seconds(checkpoint_every, "time between checkpoints")
    listener, folder = as_listener(progress), None if out is None else Path(out)
    own, named = dict(targets or {}), None if recipe is None else Recipe.load(recipe)
    source = _opened(data, named, earlier, reading or Reading())
    chosen = choose_recipe(named, options or {}, earlier, source.usual_recipe, own)
    check_engines(chosen, device)

    with ExitStack() as stack:
        if folder:
            stack.enter_context(claim(folder, "model", force=force or resume))
        scratch = stack.enter_context(scratch_folder())
        prepared = source.prepare(scratch, chosen, earlier, history, listener)
        history = prepared.model.history
        start = Checkpoint.to_resume(folder, chosen, history, force=force) if folder and resume else None
        if start and start.model.history.finished:
            listener(Progress(f"The run in {folder} has already finished."))
            return start.model
        start = start or Checkpoint(prepared.model, {})
        _announce(history, prepared.read, chosen, listener)
        if steps == 0:
            model = replace(
                untrained_model(start.model, chosen), history=history.model_copy(update={"finished": True})
            )
        else:
            engines = prepared.engines(device)
            model = Training(engines, chosen, listener, folder, between_checkpoints, own, snapshots).run(
                start
            )
            del engines
        del prepared  # Windows cannot delete a file that is mapped
        return _conclude(model, folder, resume, listener)


def _opened(
    data: Any, recipe: Recipe | None, earlier: Model | None, reading: Reading
) -> "TextData | MediaData":
    data = peekable(data)
    kind: str = kind_of(data, reading)
    wanted = earlier or recipe
    if wanted and kind not in ("text", wanted.kind):
        what = "model to start from" if earlier else "recipe"
        raise GemelError(f"The {what} is for {wanted.kind}s, but the data holds {kind}s; choose another.")
    if wanted:  # its reader then says what is wrong with data that only looked like text
        kind = wanted.kind
    if kind == "text":
        recipe = recipe or (earlier.recipe if earlier else None)
        return TextData.of(data, reading, labels=bool(recipe and recipe.needs_labels))
    with needing("images" if kind == "image" else "audio"):
        import torch  # noqa: F401
    from gemel.pretraining.media import MediaData

    return MediaData(data, kind, reading)


def _announce(history: History, read: str, recipe: Recipe, listener: Listener) -> None:
    limit = f"at most {clock_time(history.budget)}" if history.budget else f"{history.steps} steps"
    listener(Progress(f"Prepared {read}, in {clock_time(history.preparation_seconds)}."))
    listener(Progress(f"Training the recipe {recipe.name} for {limit} on {history.threads} thread(s)."))
    for note in history.notes:
        warnings.warn(note, GemelWarning, stacklevel=3)


def _conclude(model: Model, folder: Path | None, resume: bool, listener: Listener) -> Model:
    history = model.history
    if not history.finished:
        if folder:
            how = "repeat the command" if resume else "add --resume"
            listener(Progress(f"Stopped. {folder} holds a usable model; {how} to finish it."))
            raise KeyboardInterrupt
        warnings.warn("Training was stopped before its end.", GemelWarning, stacklevel=3)
        return model
    notes = [note for stage in history.stages for note in health.loss_warnings(stage)]
    for note in notes:
        warnings.warn(note, GemelWarning, stacklevel=3)
    model = replace(model, history=history.model_copy(update={"notes": (*history.notes, *notes)}))
    if folder:
        Checkpoint(model, {}).save(folder)
    listener(Progress(f"Trained in {clock_time(history.seconds)}."))
    return model
