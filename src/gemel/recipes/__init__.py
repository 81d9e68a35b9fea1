"""Settings: what to train, as frozen and validated records."""

from gemel.recipes.recipe import Recipe

__all__ = ["Recipe"]
