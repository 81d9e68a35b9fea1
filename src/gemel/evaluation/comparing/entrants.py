"""The recipes of a race, checked before any of them runs."""

import os
from collections.abc import Mapping
from typing import Any

from gemel.errors import GemelError
from gemel.recipes import Recipe
from gemel.training.config import check_engines, choose_recipe


def choose_recipes(recipes: Any, options: Mapping[str, object], device: str) -> list[Recipe]:
    """Each with those of the `options` that it has a setting for, such as a target that the others lack."""
    given = [recipes] if isinstance(recipes, str | os.PathLike | Recipe) else recipes
    loaded = [Recipe.load(recipe) for recipe in given]
    names = [recipe.name for recipe in loaded]
    if not names:
        raise GemelError(f"There is no recipe; give TOML files or some of {', '.join(Recipe.names())}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise GemelError(f"Two recipes are named {twice[0]}; give each once, and under a name of its own.")
    if media := [recipe for recipe in loaded if recipe.media]:
        raise GemelError(f"The recipe {media[0].name} is for {media[0].kind}s; only those for text can race.")
    unknown = {key for key in options if not any(recipe.has(key) for recipe in loaded)}  # refused below
    chosen = []
    for recipe in loaded:
        own = {key: value for key, value in options.items() if key in unknown or recipe.has(key)}
        chosen.append(choose_recipe(recipe, own, None, recipe.name, {}))
        check_engines(chosen[-1], device)
    return chosen
