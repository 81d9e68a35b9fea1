"""The recipes of a race, checked before any of them runs."""

import os
from collections.abc import Mapping
from typing import Any

from gemel.errors import GemelError
from gemel.pretraining.choosing import check_engines, choose_recipe
from gemel.recipes import Recipe


def choose_recipes(recipes: Any, options: Mapping[str, object], device: str) -> list[Recipe]:
    """Each with those of the `options` that it has a setting for, such as a target that the others lack."""
    given = [recipes] if isinstance(recipes, str | os.PathLike | Recipe) else recipes
    loaded = [Recipe.load(recipe) for recipe in given]
    names = [recipe.name for recipe in loaded]
    if not names:
        raise GemelError(f"There is no recipe; give TOML files or some of {', '.join(Recipe.names())}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise GemelError(f"Two recipes are named {twice[0]}; give each once, and under a name of its own.")
    unknown = {key for key in options if not any(_has(recipe, key) for recipe in loaded)}  # refused below
    chosen = []
    for recipe in loaded:
        own = {key: value for key, value in options.items() if key in unknown or _has(recipe, key)}
        chosen.append(choose_recipe(recipe, own, None, recipe.name, {}))
        check_engines(chosen[-1], device)
    return chosen


def _has(recipe: Recipe, key: str) -> bool:
    try:
        recipe.with_options({key: None})
    except GemelError as error:
        return f"has no setting {key};" not in str(error)
    return True
