"""A recipe: preparation and stages as plain data, by name or from a TOML file."""

from __future__ import annotations

import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from gemel.data.media import Kind
from gemel.errors import GemelError
from gemel.recipes.settings import (
    OPEN,
    FineTuning,
    Media,
    Preparation,
    Settings,
    Similarity,
    TableSettings,
    default_network,
    default_table,
    default_words,
)
from gemel.recipes.stages import PUBLISHED, Network, Resnet, Stage, Views
from gemel.recipes.targets import MediaTarget, Members, Teacher

_NAMED = Path(__file__).parent / "named"
# The loss on pairs of crops is divided by a small temperature, and would drown a teacher's at equal weight.
_TEACHER_OVER_FILTERS = {"batch": 128, "weight": 20}
# The ends of the paths of settings that do nothing in a recipe with `media`.
_TEXT_ONLY = (
    *(".preparation", ".table", ".span", ".shortest", ".subspans", ".sets.rate", ".labels.rate"),
    *(".layers", ".bidirectional", ".reverse", ".window", ".heads", ".attend", ".output"),
    *(".table_rate", ".bottleneck", ".whiten"),
)


class Recipe(Settings):
    """How to pretrain. Get one with `Recipe.load("fast")`, and vary it with `with_options`."""

    name: str = "custom"
    description: str = ""
    preparation: Preparation = Preparation()
    table: TableSettings = TableSettings()
    media: Media | None = None  # None for text
    stages: tuple[Stage, ...] = Field(min_length=1)
    finetune: FineTuning | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_teacher()
        for stage in self.stages:
            self._check_kind(stage)
            jaccard = stage.encoder == "table" and "jaccard" in stage.similarity
            if jaccard and self.table.activation not in ("sigmoid", OPEN):
                raise ValueError(f'{stage.similarity} needs activation = "sigmoid"')
            others = set(stage.targets.named()) - {"words"}
            if others and stage.in_kernel and self.table.activation not in ("none", OPEN):
                raise ValueError(f'the {min(others)} target needs activation = "none"')
        layered = [stage for stage in self.stages if not stage.gives_table]
        if layered and self.stages[-len(layered) :] != tuple(layered):
            raise ValueError("the stages of the table must come before those with layers")
        if len({stage.encoder for stage in layered}) > 1:
            raise ValueError("the stages with layers must have the same encoder")
        if layered and layered[0].published and len(layered) < len(self.stages):
            raise ValueError("a published encoder brings its own table, so no stage can come before it")
        if self.table.bits and (layered or "jaccard" not in self.similarity):
            raise ValueError("bits need a table alone, and the similarity jaccard or weighted-jaccard")
        return self

    def _check_teacher(self) -> None:
        if any(stage.targets.teacher for stage in self.stages[:-1]):
            raise ValueError("only the last stage can have a teacher")
        if self.teacher and self.kind == "sound":
            raise ValueError("a teacher is for texts or images, so leave it out for sounds")
        if self.teacher and self.stages[-1].takes_taught_columns and not self.can_hold_taught_columns:
            raise ValueError(
                "a teacher needs a table with the similarity cosine, no activation and no ngrams"
            )

    def _check_kind(self, stage: Stage) -> None:
        for name, target in stage.targets.named().items():
            if not isinstance(target, Members | Teacher) and isinstance(target, MediaTarget) != bool(
                self.media
            ):
                remedy = "is for text" if self.media else "needs a [media] table"
                raise ValueError(f"the {name} target {remedy}")
        if self.media and stage.encoder != "resnet" and not stage.published:
            raise ValueError(f"the encoder for {self.kind}s must be resnet or hf:NAME")
        if self.media and (stage.settings.whiten or stage.settings.bottleneck):
            raise ValueError("whiten and bottleneck are for text")
        if not self.media and (stage.encoder == "resnet" or stage.resnet or stage.views):
            raise ValueError("resnet and views need a [media] table")

    @property
    def kind(self) -> Kind:
        """What its items are: "text", "image" or "sound"."""
        return self.media.kind if self.media else "text"

    @property
    def teacher(self) -> str | None:
        """The published model that it learns from: "auto" or `hf:NAME`."""
        return target.model if (target := self.stages[-1].targets.teacher) else None

    @property
    def can_hold_taught_columns(self) -> bool:
        """Whether a text's vector is a plain sum of rows at unit length, or holds such a sum whitened."""
        is_plain = self.table.activation in ("none", OPEN) and not self.table.ngrams
        return self.stages[-1].takes_taught_columns and self.similarity == "cosine" and is_plain

    @property
    def needs_labels(self) -> bool:
        return any(stage.targets.labels or stage.targets.classes for stage in self.stages)

    @property
    def needs_sentences(self) -> bool:
        return any(stage.needs_sentences for stage in self.stages)

    def uses(self, path: str) -> bool:
        """Whether the setting at a path such as `.table.width` has an effect on this kind of item."""
        return not (self.media and any(f"{end}." in f"{path}." for end in _TEXT_ONLY))

    @property
    def similarity(self) -> Similarity:
        """What the table scores with: the similarity of the last stage that trains it alone, else cosine."""
        return next((stage.scored_by for stage in reversed(self.stages) if stage.gives_table), "cosine")

    @staticmethod
    def names() -> list[str]:
        return sorted(path.stem for path in _NAMED.glob("*.toml"))

    @staticmethod
    def load(recipe: str | os.PathLike[str] | Recipe) -> Recipe:
        """Return the recipe of this name, or in this TOML file."""
        if isinstance(recipe, Recipe):
            return recipe
        if not isinstance(recipe, str | os.PathLike):
            raise GemelError(f"A {type(recipe).__name__} is no recipe; give a name, a TOML file or a Recipe.")
        path = _NAMED / f"{recipe}.toml" if recipe in Recipe.names() else Path(recipe)
        if not path.is_file():
            raise GemelError(
                f"There is no recipe {recipe}; give a TOML file or one of {', '.join(Recipe.names())}."
            )
        try:
            data = tomllib.loads(path.read_text("utf-8-sig"))
        except (ValueError, OSError) as error:
            raise GemelError(f"{path} is no TOML file in UTF-8 ({error}); correct it.") from error
        return _validate({"name": path.stem, **data}, str(recipe))

    def with_options(self, options: Mapping[str, object]) -> Recipe:
        """Return a copy with settings changed. A key ends a setting's path: `width`, `words.window`."""
        data, fields = self._dump_settable()
        for key, value in options.items():
            for field in _match_option(key, value, fields, self._neural_stages, self.name):
                field.holder[field.name] = value
        for stage in data["stages"]:
            if stage["network"] == Network().model_dump():
                stage["network"] = None
            if stage["encoder"] != "resnet":
                stage["resnet"] = None
        return _validate(_drop_open(data), f"the recipe {self.name}")

    def with_teacher(self, model: str | None) -> Recipe:
        """Return a copy whose last stage learns from this published model or, with None, from none."""
        data = self.model_dump()
        targets = data["stages"][-1]["targets"]
        defaults = _TEACHER_OVER_FILTERS if (resnet := self.stages[-1].resnet) and resnet.filters else {}
        targets["teacher"] = model and (targets["teacher"] or defaults) | {"model": model}
        return _validate(_drop_open(data), f"the recipe {self.name}")

    def has(self, key: str) -> bool:
        """Whether an option of this key would change a setting."""
        return any(field.is_called(key) for field in self._dump_settable()[1])

    @property
    def _neural_stages(self) -> list[int]:
        return [number for number, stage in enumerate(self.stages) if not stage.in_kernel]

    def _dump_settable(self) -> tuple[dict[str, Any], list[_Field]]:
        """Return the recipe as plain data, and the fields in it that an option can change."""
        data = self.model_dump()
        for number in self._neural_stages or [-1]:  # an option may move the last stage to PyTorch
            stage = data["stages"][number]
            stage["network"] = stage["network"] or Network().model_dump()
            if self.media:
                stage["views"] = stage["views"] or Views().model_dump()
                stage["resnet"] = stage["resnet"] or Resnet().model_dump()
        return data, [field for field in _list_fields(data) if self.uses(field.path)]

    def resolve(self, *, own_targets: bool = False) -> Recipe:
        """Return a copy in which every open setting has the value that suits the similarity and the loss.

        With `own_targets` the last stage gets a network, which a user's target needs.
        """
        data, first = _drop_open(self.model_dump()), self.stages[0]
        plain = first.encoder == "table" and first.similarity != "learned"
        if not self.media:
            data["table"] = default_table(first.similarity if plain else "dot") | data["table"]
        for settings, stage in zip(self.stages, data["stages"], strict=True):
            network = stage.pop("network", {})
            if not settings.in_kernel or (own_targets and stage is data["stages"][-1]):
                frozen = network.get("frozen", False)
                stage["network"] = default_network(settings.encoder, settings.similarity, frozen) | network
            if words := stage["targets"].get("words"):
                defaults = default_words(stage["similarity"], words["loss"], words["negative_pairs"])
                stage["targets"]["words"] = defaults | words
        return _validate(data, f"the recipe {self.name}")

    def with_layers(self, encoder: str, network: Network) -> Recipe:
        """Return a copy that trains an earlier model's layers in its last stage, after those of the table."""
        data = self.model_dump()
        *before, last = data["stages"]
        if last["encoder"] != encoder and set(self.stages[-1].targets.named()) != {"words"}:
            last.update(encoder=encoder, network=network.model_dump(), columns=1)
            last["targets"]["words"] = None
        has_table = not encoder.startswith(PUBLISHED)
        before = [
            each for each, stage in zip(before, self.stages, strict=False) if stage.in_kernel and has_table
        ]
        return _validate(_drop_open(data | {"stages": [*before, last]}), f"the recipe {self.name}")

    def reopen(self) -> Recipe:
        """Return a copy whose defaults are open again, so that they follow a new loss or similarity."""
        data = self.model_dump()
        for stage in data["stages"]:
            if words := stage["targets"]["words"]:
                _reopen(words, default_words(stage["similarity"], words["loss"], words["negative_pairs"]))
            if network := stage["network"]:
                defaults = default_network(stage["encoder"], stage["similarity"], network["frozen"])
                _reopen(network, {"rate": defaults["rate"]})
        return _validate(_drop_open(data), f"the recipe {self.name}")


@dataclass(frozen=True)
class _Field:
    """One setting in a recipe's plain data, where an option can change it."""

    path: str  # such as .stages.0.targets.words.window
    holder: dict[str, Any]
    name: str

    def is_called(self, key: str) -> bool:
        return self.path.endswith(f".{key}")


def _list_fields(data: dict[str, Any], path: str = "") -> Iterator[_Field]:
    for name, value in data.items():
        if name == "stages":
            for number, stage in enumerate(value):
                yield from _list_fields(stage, f"{path}.stages.{number}")
        elif isinstance(value, dict):
            yield from _list_fields(value, f"{path}.{name}")
        elif not path.endswith(".targets"):  # else a target that the stage does not have
            yield _Field(f"{path}.{name}", data, name)


def _match_option(
    key: str, value: object, fields: Sequence[_Field], neural: Sequence[int], recipe: str
) -> list[_Field]:
    """Return the fields whose path ends in `key`. What only layers have goes to any `neural` stages."""
    matches = [field for field in fields if field.is_called(key)]
    if not matches:
        close = difflib.get_close_matches(key.rpartition(".")[2], [field.name for field in fields], 1)
        remedy = f"did you mean {close[0]}?" if close else "docs/recipes.md lists them."
        raise GemelError(f"The recipe {recipe} has no setting {key}; {remedy}")
    if key in ("encoder", "similarity") and (neural or key == "encoder" or value == "learned"):
        return [matches[number] for number in neural or [-1]]
    if neural:
        return matches
    return [field for field in matches if ".network." not in field.path] or matches


def _drop_open(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _drop_open(value) for name, value in data.items() if value is not OPEN}
    return [_drop_open(each) for each in data] if isinstance(data, list | tuple) else data


def _reopen(settings: dict[str, Any], defaults: Mapping[str, Any]) -> None:
    settings.update({name: OPEN for name, value in defaults.items() if settings[name] == value})


def _validate(data: dict[str, Any], where: str) -> Recipe:
    try:
        return Recipe.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = f", at {'.'.join(map(str, first['loc']))}" if first["loc"] else ""
        problem = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        problem = problem.removeprefix("Value error, ")
        raise GemelError(f"In {where}{place}: {problem[0].lower()}{problem[1:]}; correct it.") from None
