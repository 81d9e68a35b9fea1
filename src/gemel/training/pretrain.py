"""`pretrain`: checks what it is given, prepares the corpus, trains, and saves."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gemel.data import Reading
from gemel.data.media import kind_of, peekable
from gemel.distributed import Ranks
from gemel.errors import GemelError, GemelWarning, needing
from gemel.history import History
from gemel.model import Model, as_model
from gemel.progress import Listener, Progress, as_listener, clock_time
from gemel.recipes import Recipe
from gemel.storage.output import claim
from gemel.training import diagnostics
from gemel.training.checkpoint import Checkpoint
from gemel.training.config import check_engines, choose_recipe
from gemel.training.starting import Prepared, untrained_model
from gemel.training.texts import TextData
from gemel.training.training import Training
from gemel.validation import as_count, as_seconds, as_threads, check_device

if TYPE_CHECKING:
    from gemel.training.media import MediaData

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
    distributed: bool = False,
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
    With `distributed`, the ranks that torchrun has started train one model, and each must make this call.
    """
    if budget is not None and steps is not None:
        raise GemelError("A budget and a number of steps were both given; give one of them.")
    if resume and out is None:
        raise GemelError("There is no run to resume; name its folder as out.")
    check_device(device)
    ranks = Ranks.connect(distributed)
    anew, resume = force and not resume, ranks.restarted or resume
    earlier = None if start_from is None else as_model(start_from)
    history = History(
        seed=as_count(seed, "seed", 0),
        threads=as_threads(threads, ranks.local_size),
        budget=None if budget is None else as_seconds(budget),
        steps=None if steps is None else as_count(steps, "steps", 0),
        finished=False,
        earlier=earlier.history if earlier else None,
    )
    between_checkpoints = as_seconds(checkpoint_every, "time between checkpoints")
    listener, folder = as_listener(progress if ranks.is_first else None), None if out is None else Path(out)
    own, named = dict(targets or {}), None if recipe is None else Recipe.load(recipe)
    source = _opened(data, named, earlier, reading or Reading())
    chosen = choose_recipe(named, options or {}, earlier, source.usual_recipe, own)
    check_engines(chosen, device)

    with ExitStack() as stack:
        if folder:
            ranks.run_on_first(lambda: stack.enter_context(claim(folder, "model", force=force or resume)))
        prepared = stack.enter_context(source.prepared(chosen, earlier, history, listener))
        history = prepared.model.history
        ranks.check_same(history.fingerprint)
        ranks.check_same((chosen, history.seed, history.budget, history.steps, history.earlier), "settings")
        start = ranks.run_on_first(
            lambda: Checkpoint.to_resume(folder, chosen, history, force=force) if folder and resume else None
        )
        if start and start.model.history.finished and anew:  # the one that was to be replaced
            start = None
        if start and start.model.history.finished:
            listener(Progress(f"The run in {folder} has already finished."))
            return start.model
        start = start or Checkpoint(prepared.model, {})
        _announce(prepared, chosen, listener, ranks)
        if steps == 0:
            model = replace(
                untrained_model(start.model, chosen), history=history.model_copy(update={"finished": True})
            )
        else:
            engines = prepared.engines(device, ranks)
            model = Training(
                engines, chosen, listener, folder, between_checkpoints, own, snapshots, ranks
            ).run(start)
        return _conclude(model, folder, resume, listener, ranks)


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
    from gemel.training.media import MediaData

    return MediaData(data, kind, reading)


def _announce(prepared: Prepared, recipe: Recipe, listener: Listener, ranks: Ranks) -> None:
    history, took = prepared.model.history, clock_time(prepared.model.history.preparation_seconds)
    limit = f"at most {clock_time(history.budget)}" if history.budget else f"{history.steps} steps"
    listener(Progress(f"Prepared {prepared.read}, {'from the cache' if prepared.reused else f'in {took}'}."))
    team = f"{ranks.size} ranks of " if ranks.size > 1 else ""
    listener(Progress(f"Training the recipe {recipe.name} for {limit} on {team}{history.threads} thread(s)."))
    for note in history.notes:
        warnings.warn(note, GemelWarning, stacklevel=3)


def _conclude(model: Model, folder: Path | None, resume: bool, listener: Listener, ranks: Ranks) -> Model:
    history = model.history
    if not history.finished:
        if folder:
            how = "repeat the command" if resume else "add --resume"
            listener(Progress(f"Stopped. {folder} holds a usable model; {how} to finish it."))
            raise KeyboardInterrupt
        warnings.warn("Training was stopped before its end.", GemelWarning, stacklevel=3)
        return model
    notes = [note for stage in history.stages for note in diagnostics.loss_warnings(stage)]
    for note in notes:
        warnings.warn(note, GemelWarning, stacklevel=3)
    model = replace(model, history=history.model_copy(update={"notes": (*history.notes, *notes)}))
    if folder:
        ranks.run_on_first(lambda: Checkpoint(model, {}).save(folder))
    listener(Progress(f"Trained in {clock_time(history.seconds)}."))
    return model
