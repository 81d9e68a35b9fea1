"""`pretrain`: checks what it is given, prepares the corpus, trains, and saves."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from gemel.data import DataSource, Reading
from gemel.data.files import Location
from gemel.distributed import Ranks
from gemel.errors import GemelError, needing, warn
from gemel.history import History
from gemel.media import MediaCorpus
from gemel.model import Model, as_model
from gemel.progress import Listener, Progress, as_listener, clock_time
from gemel.recipes import Recipe
from gemel.storage.saved_folder import lock_folder
from gemel.table.encoder import TableEncoder
from gemel.text.corpus import Corpus
from gemel.training import diagnostics
from gemel.training.checkpoint import Checkpoint, saved_min_documents
from gemel.training.config import MEDIA_BUDGET, RunConfig, default_budget, default_recipe, resolve_recipe
from gemel.training.prepare import CorpusReader
from gemel.training.stages import build_network, download_start, initial_model
from gemel.training.teacher import (
    check_teacher,
    encode_sample,
    join_taught,
    name_teacher,
    split_taught,
    teach_table,
)
from gemel.training.trainer import Trainer
from gemel.validation import as_count, as_seconds, as_threads, check_device, check_one_limit


def pretrain(
    data: Any,
    *,
    recipe: Location | Recipe | None = None,
    budget: str | float | None = None,
    steps: int | None = None,
    options: Mapping[str, object] | None = None,
    targets: Mapping[str, Any] | None = None,
    start_from: Model | Location | None = None,
    teacher: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    out: Location | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool | Listener | None = None,
    checkpoint_every: str | float = "1m",
    reading: Reading | None = None,
    distributed: bool = False,
) -> Model:
    """Train an encoder and return its `Model`.

    `data` holds texts, images or sounds: a path, an iterable of items and `Path`s, or a `DataSource`.
    `budget` bounds the training time, and a small corpus needs less; `steps` replaces it where a run
    must repeat exactly. `options` change the recipe's settings. `start_from` trains a model further.
    `teacher`, "auto" or `hf:NAME`, is a published model to learn from as well. The result does not hold it.
    With `out`, the model and its checkpoints are saved there, and `resume` takes up a stopped run.
    Ctrl-C saves to `out` and is raised again; with no `out` it gives the model as it stands.
    `progress` is True for lines on standard error, or a function that takes each `Progress`.
    `targets` (provisional) adds subclasses of `gemel.neural.targets.Target` to the last stage.
    With `distributed`, the ranks that torchrun has started train one model, and each must make this call.
    """
    check_one_limit(budget, steps)
    if resume and out is None:
        raise GemelError("There is no run to resume; name its folder as out.")
    check_device(device)
    ranks = Ranks.connect(distributed)
    config = RunConfig(
        seed=as_count(seed, "seed", 0),
        threads=as_threads(threads, ranks.local_size),
        budget=None if budget is None else as_seconds(budget),
        steps=None if steps is None else as_count(steps, "steps", 0),
        device=device,
        ranks=ranks,
        targets=dict(targets or {}),
        out=None if out is None else Path(out),
        resume=resume,
        force=force,
        checkpoint_seconds=as_seconds(checkpoint_every, "time between checkpoints"),
        listener=as_listener(progress if ranks.is_first else None),
    )
    earlier = None if start_from is None else as_model(start_from)
    named = None if recipe is None else Recipe.load(recipe)
    return train_model(
        data, named, config, reading=reading, options=options, earlier=earlier, teacher=teacher
    )


def train_model(
    data: Any,
    named: Recipe | None,
    config: RunConfig,
    *,
    reading: Reading | None = None,
    options: Mapping[str, object] | None = None,
    earlier: Model | None = None,
    teacher: str | None = None,
) -> Model:
    """Choose the recipe, prepare the corpus, train or resume, and save. Return the model."""
    reader = CorpusReader(_open_source(data, reading or Reading(), named, earlier))
    recipe = named or default_recipe(reader.source.kind, earlier, reader.has_sets)
    recipe = resolve_recipe(recipe, options or {}, config.device, earlier, config.targets, teacher)
    earlier, taught = split_taught(earlier, recipe)
    asked_to_resume = config.resume
    config = replace(config, resume=config.ranks.restarted or config.resume)
    with ExitStack() as stack:
        config = _lock_out(config, stack)
        check_teacher(recipe)
        start = earlier or download_start(recipe, config.seed)
        began = time.perf_counter()
        corpus = stack.enter_context(reader.prepare(recipe, start, config))
        recipe = name_teacher(recipe, corpus)
        if config.budget is None and config.steps is None:
            seconds = default_budget(len(corpus.ids)) if isinstance(corpus, Corpus) else MEDIA_BUDGET
            config = replace(config, budget=seconds)
        history = _new_history(corpus, recipe, config, earlier, time.perf_counter() - began)
        model = replace(initial_model(corpus, recipe, start, config.seed), history=history)
        checkpoint = _starting_point(model, config)
        if checkpoint.model.history.finished:
            if asked_to_resume or not config.force:
                config.listener(Progress(f"The run in {config.out} has already finished."))
                return checkpoint.model
            checkpoint = Checkpoint(model, {})  # a restarted job has found the model that it was to replace
        return _finish(_train(corpus, recipe, checkpoint, taught, config), config)


def _train(
    corpus: Corpus | MediaCorpus,
    recipe: Recipe,
    checkpoint: Checkpoint,
    taught: TableEncoder | None,
    config: RunConfig,
) -> Model:
    """Train on from `checkpoint`. A table does so as if it had no teacher, and then gets `taught` columns."""
    sample = None
    if recipe.teacher and recipe.stages[-1].takes_taught_columns:
        taught = config.ranks.run_on_first(partial(teach_table, recipe, cast(Corpus, corpus), config))
        recipe = recipe.with_teacher(None)
    elif recipe.teacher:
        sample = config.ranks.run_on_first(partial(encode_sample, recipe, corpus, config))
    _announce(checkpoint.model.history, recipe, config)
    if config.steps == 0:
        model = _untrained(checkpoint.model, recipe, config.seed)
    else:
        model = Trainer(corpus, recipe, config, sample).run(checkpoint)
    return join_taught(model, taught) if taught else model


def _lock_out(config: RunConfig, stack: ExitStack) -> RunConfig:
    """Lock the output folder. Return the settings, with those that a run in it began with."""
    if (out := config.out) is None:
        return config
    lock = lock_folder(out, "model", force=config.force or config.resume)
    config.ranks.run_on_first(lambda: stack.enter_context(lock))
    if config.force or not config.resume:  # else it goes on or is refused, and never starts anew
        return config
    return replace(config, min_documents=config.ranks.run_on_first(lambda: saved_min_documents(out)))


def _starting_point(model: Model, config: RunConfig) -> Checkpoint:
    """Check that all ranks agree. Return the run to resume, or else `model` before its first step."""
    ranks, out, history = config.ranks, config.out, model.history
    ranks.check_same(history.fingerprint)
    ranks.check_same((model.recipe, config.seed, config.budget, config.steps, history.earlier), "settings")
    saved = ranks.run_on_first(
        lambda: Checkpoint.find(out, model, force=config.force) if out and config.resume else None
    )
    return saved or Checkpoint(model, {})


def _open_source(data: Any, reading: Reading, recipe: Recipe | None, earlier: Model | None) -> DataSource:
    source, wanted = DataSource.of(data, reading), earlier or recipe
    if wanted and source.kind not in ("text", wanted.kind):
        what = "model to start from" if earlier else "recipe"
        raise GemelError(
            f"The {what} is for {wanted.kind}s, but the data holds {source.kind}s; choose another."
        )
    kind = wanted.kind if wanted else source.kind  # reading then says what is wrong with any seeming text
    if kind != "text":
        with needing("images" if kind == "image" else "audio"):
            import torch  # noqa: F401
    recipe = recipe or (earlier.recipe if earlier else None)
    return replace(source, kind=kind, labels=kind == "text" and bool(recipe and recipe.needs_labels))


def _new_history(
    corpus: Corpus | MediaCorpus, recipe: Recipe, config: RunConfig, earlier: Model | None, seconds: float
) -> History:
    return History(
        documents=diagnostics.count_items(corpus),
        tokens=len(corpus.ids) if isinstance(corpus, Corpus) else 0,
        fingerprint=corpus.fingerprint,
        min_documents=config.min_documents,
        seed=config.seed,
        threads=config.threads,
        budget=config.budget,
        steps=config.steps,
        preparation_seconds=seconds,
        finished=False,
        notes=tuple(diagnostics.corpus_warnings(corpus, recipe.kind)),
        earlier=earlier.history if earlier else None,
    )


def _announce(history: History, recipe: Recipe, config: RunConfig) -> None:
    limit = f"at most {clock_time(config.budget)}" if config.budget else f"{config.steps} steps"
    ranks = f"{config.ranks.size} ranks of " if config.ranks.size > 1 else ""
    threads = f"{config.threads} thread{'s' * (config.threads > 1)}"
    config.listener(Progress(f"Training the recipe {recipe.name} for {limit} on {ranks}{threads}."))
    if done := sum(stage.steps for stage in history.stages):
        config.listener(Progress(f"Resuming after step {done:,}."))
    for note in history.notes:
        warn(note, stacklevel=5)


def _untrained(model: Model, recipe: Recipe, seed: int) -> Model:
    """Return the result of no steps, with the layers that the recipe would have trained."""
    if model.table is model.encoder and not recipe.stages[-1].gives_table:
        model = replace(model, encoder=build_network(model, recipe.stages[-1], seed))
    return model.with_history(finished=True)


def _finish(model: Model, config: RunConfig) -> Model:
    history, out = model.history, config.out
    if not history.finished:
        if out:
            how = "repeat the command" if config.resume else "add --resume"
            config.listener(Progress(f"Stopped. {out} holds a usable model; {how} to finish it."))
            raise KeyboardInterrupt
        warn("Training was stopped before its end.", stacklevel=4)
        return model
    notes = [note for stage in history.stages for note in diagnostics.loss_warnings(stage)]
    for note in notes:
        warn(note, stacklevel=4)
    model = model.with_history(notes=(*history.notes, *notes))
    if out:
        config.ranks.run_on_first(lambda: Checkpoint(model, {}).save(out))
    config.listener(Progress(f"Trained in {clock_time(history.seconds)}."))
    return model
