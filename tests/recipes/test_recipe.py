import pytest

from gemel import GemelError, Recipe

SETTING_TYPES = {bool, int, float, str}  # an open setting is None


@pytest.mark.parametrize("name", Recipe.names())
def test_a_named_recipe_resolves_and_survives_saving(name):
    recipe = Recipe.load(name).resolve()
    assert recipe.media or None not in dict(recipe.table).values()
    for stage in recipe.stages:
        assert stage.in_kernel or None not in (stage.network.rate, stage.network.activation)
        assert {
            type(value) for target in stage.targets.named().values() for _, value in target
        } <= SETTING_TYPES
    assert Recipe.model_validate_json(recipe.model_dump_json(exclude_none=True)) == recipe
    assert recipe.resolve() == recipe.reopen().resolve() == recipe


def test_an_option_is_the_end_of_a_path():
    recipe = Recipe.load("fast").with_options({"passes": 2, "words.rate": "0.5", "stages.1.share": 3})
    first, second = recipe.stages
    assert (first.targets.words.passes, second.targets.sentences.passes) == (2, 2)
    assert first.targets.words.rate == 0.5 != second.targets.sentences.rate
    assert (first.share, second.share) == (1, 3)


def test_open_settings_follow_the_similarity_and_given_ones_stay():
    recipe = Recipe.load("words").with_options({"similarity": "jaccard", "negatives": 0}).resolve()
    assert (recipe.table.activation, recipe.stages[0].targets.words.negatives) == ("sigmoid", 0)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("fast", {"widht": 3}, "did you mean width"),
        ("fast", {"width": 1}, "at table.width"),
        ("fast", {"rate": "nan"}, "words.rate"),
        ("fast", {"negatives": "nan"}, "words.negatives"),
        ("fast", {"only_words": ["a"]}, "needs tokeniser"),
        ("words", {"bits": True}, "bits need"),
        ("words", {"similarity": "jaccard", "activation": "tanh"}, "needs activation"),
        ("words", {"loss": "triplet", "negatives": 0}, "triplet loss needs"),
        ("quick", {}, "no recipe quick.*fast"),
        ({"width": 3}, {}, "A dict is no recipe"),
    ],
)
def test_bad_settings_are_named(name, options, message):
    with pytest.raises(GemelError, match=message):
        Recipe.load(name).with_options(options).resolve()


def test_a_recipe_file(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("[[stages]]\n[stages.targets.words]\nwindow = 3\n", "utf-8-sig")
    recipe = Recipe.load(path)
    assert (recipe.name, recipe.stages[0].targets.words.window) == ("mine", 3)
    for text, message in [("[[", "no TOML"), ("[[stages]]\ntargets.wrods = {}", "wrods: there is no such")]:
        path.write_text(text)
        with pytest.raises(GemelError, match=message):
            Recipe.load(path)


def test_what_only_layers_have_goes_to_the_layers():
    options = {"encoder": "lstm", "similarity": "learned", "output": "minmax", "dense": 8}
    for name in ("dissertation-stm", "fast"):
        table, layers = Recipe.load(name).with_options(options).stages
        assert table == Recipe.load(name).stages[0]
        assert (layers.encoder, layers.similarity, layers.network.output) == ("lstm", "learned", "minmax")


def test_what_a_table_has_too_leaves_it_in_the_kernel():
    recipe = Recipe.load("words").with_options({"activation": "tanh", "window": 20})
    assert (recipe.table.activation, recipe.stages[0].network) == ("tanh", None)
    with pytest.raises(GemelError, match="layers need another"):
        recipe.with_options({"output": "max"})
