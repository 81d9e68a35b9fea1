"""Settings: what to train, as frozen and validated records."""

from gemel.recipes.recipe import Recipe
from gemel.recipes.settings import Preparation, Table
from gemel.recipes.toml import to_toml

__all__ = ["Preparation", "Recipe", "Table", "to_toml"]
