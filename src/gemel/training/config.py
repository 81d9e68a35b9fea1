"""The settings of one run and the choice of its recipe, checked before any long work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any

from gemel.data.conllu import read_conllu
from gemel.data.media import Kind
from gemel.distributed import ALONE, Ranks
from gemel.errors import GemelError
from gemel.model import Model
from gemel.progress import Listener
from gemel.recipes import Recipe
from gemel.recipes.settings import Settings
from gemel.text.tokeniser import MIN_DOCUMENTS

# With no budget given: half a minute, and beyond ten million tokens more in proportion, up to ten minutes.
SHORTEST_BUDGET, LONGEST_BUDGET, TOKENS_A_SECOND = 30, 600, 350_000
MEDIA_BUDGET = 180.0  # for images and sounds
_FIXED = {
    "table": ("width", "activation", "ngrams"),
    "preparation": ("tokeniser", "lowercase", "punctuation"),
}
_FIXED_IN_LAYERS = ("width", "bottleneck", "bidirectional", "reverse", "window")


@dataclass(frozen=True)
class RunConfig:
    """All that a run is told beside its data and its recipe. `gemel.pretrain` explains most of it."""

    seed: int = 0
    threads: int = 1
    budget: float | None = None  # in seconds; with neither this nor `steps`, the corpus's size decides
    steps: int | None = None
    device: str = "auto"
    ranks: Ranks = ALONE
    targets: Mapping[str, Any] = field(default_factory=dict)  # the user's own, which join the last stage
    out: Path | None = None
    resume: bool = False
    force: bool = False
    min_documents: int = MIN_DOCUMENTS
    checkpoint_seconds: float = 60
    listener: Listener = lambda _: None
    snapshots: Callable[[Model], object] | None = None  # is given the model at each quarter, off the clock


def default_budget(tokens: int) -> float:
    """Return the seconds of training for a text corpus of this size."""
    return float(min(max(SHORTEST_BUDGET, round(tokens / TOKENS_A_SECOND)), LONGEST_BUDGET))


def default_recipe(kind: Kind, earlier: Model | None, has_sets: Callable[[], bool]) -> Recipe:
    """Return the recipe of the `earlier` model, or else the one that suits the data."""
    if earlier and earlier.recipe:
        return earlier.recipe.reopen().with_teacher(None)  # nothing is downloaded unasked
    if earlier and earlier.encoder.shape:
        return Recipe.load("published" if kind == "text" else "published-images")
    if kind == "text":
        return Recipe.load("authors" if has_sets() else "fast")
    return Recipe.load("images" if kind == "image" else "audio")


def resolve_recipe(
    recipe: Recipe,
    options: Mapping[str, object],
    device: str,
    earlier: Model | None = None,
    own_targets: Mapping[str, Any] = MappingProxyType({}),
    teacher: str | None = None,
) -> Recipe:
    """Return the recipe with its options applied and no setting left open. Raises if it cannot run."""
    shape = earlier.encoder.shape if earlier else None
    if earlier and earlier.kind != recipe.kind:
        raise GemelError(
            f"The recipe {recipe.name} is for {recipe.kind}s, and the model to start from for "
            f"{earlier.kind}s; choose another recipe."
        )
    if shape:
        recipe = recipe.with_layers(shape.encoder, shape.settings)
    if teacher:
        recipe = recipe.with_teacher(teacher)
    recipe = recipe.with_options(options).resolve(own_targets=bool(own_targets))
    if earlier:
        _check_continuable(recipe, earlier)
    if recipe.kind == "sound" and recipe.stages[0].published:
        raise GemelError("Published models for sound are not supported; use the encoder resnet.")
    for name, target in own_targets.items():
        if name in recipe.stages[-1].targets.named() or not isinstance(target, type):
            raise GemelError(
                f"The target {name!r} needs a name of its own, and must be a subclass of Target."
            )
    for stage in recipe.stages:
        if stage.targets.pos:
            if not stage.targets.pos.tags:
                raise GemelError(
                    "The pos target needs tags; name a CoNLL-U file with --option pos.tags=FILE."
                )
            read_conllu(stage.targets.pos.tags)
    _check_engines(recipe, device)
    return recipe


def _check_engines(recipe: Recipe, device: str) -> None:
    if any(stage.network for stage in recipe.stages):
        from gemel.neural.device import as_device

        as_device(device)
    elif device not in ("auto", "cpu"):
        raise GemelError(f"A table trains on the CPU, not on {device!r}; choose the device auto or cpu.")


def _check_continuable(recipe: Recipe, earlier: Model) -> None:
    """Refuse a recipe whose encoder, table or tokeniser is not of the earlier model's kind."""
    shape = earlier.encoder.shape
    layers = shape.encoder if shape else None
    if (layers and recipe.stages[-1].encoder != layers) or (recipe.stages[-1].published and not layers):
        raise GemelError(f"The model to start from has the encoder {layers or 'table'}; keep its encoder.")
    if shape:
        _check_same(shape.settings, recipe.stages[-1].settings, _FIXED_IN_LAYERS)
    if layers and not earlier.table:
        return
    if earlier.recipe is None or earlier.table is None or earlier.table.settings.bits:
        raise GemelError(
            "Imported vectors, bits and joined models cannot be trained further; start from another model."
        )
    for part, names in _FIXED.items():
        _check_same(getattr(earlier.recipe, part), getattr(recipe, part), names)


def _check_same(old: Settings, new: Settings, names: Sequence[str]) -> None:
    for name in names:
        if (had := getattr(old, name)) != (wanted := getattr(new, name)):
            raise GemelError(f"The model to start from has {name} {had}, not {wanted}; keep its {name}.")
