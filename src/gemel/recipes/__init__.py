"""Settings: what to train, as frozen and validated records."""

from gemel.recipes.recipe import Recipe
from gemel.recipes.settings import Preparation, TableSettings
from gemel.recipes.toml import to_toml

__all__ = ["Preparation", "Recipe", "TableSettings", "to_toml"]
