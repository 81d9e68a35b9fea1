import math

import pytest

from gemel import Recipe
from gemel.recipes import to_toml


def read_back(recipe, folder, edit=lambda text: text):
    path = folder / f"{recipe.name}.toml"
    path.write_text(edit(to_toml(recipe)), "ascii")
    return Recipe.load(path)


@pytest.mark.parametrize("name", Recipe.names())
def test_every_named_recipe_reads_back(name, tmp_path):
    for recipe in (Recipe.load(name), Recipe.load(name).resolve()):
        assert read_back(recipe, tmp_path).model_dump() == recipe.model_dump()


def test_odd_values_read_back(tmp_path):
    words = ("año", 'a"b\\c', "😀", "\x7f\n")
    recipe = Recipe.load("words").with_options({"negatives": math.inf, "only_words": words, "sample": 1e-7})
    assert read_back(recipe, tmp_path).model_dump() == recipe.model_dump()


def test_open_settings_show_their_values_and_follow_an_edit(tmp_path):
    recipe = Recipe.load("words")
    assert '# activation = "none"' in to_toml(recipe)
    edited = read_back(recipe, tmp_path, lambda text: text.replace('"dot"', '"jaccard"'))
    assert edited.resolve().table.activation == "sigmoid"
