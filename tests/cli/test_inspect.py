import json

import gemel


def test_a_recipe_is_printed_to_be_edited(command, tmp_path, model_folder):
    (tmp_path / "mine.toml").write_text(command("inspect", "fast").out)
    assert gemel.Recipe.load(tmp_path / "mine.toml").name == "mine"
    again = json.loads(command("inspect", tmp_path / "mine.toml", "--json").out)
    assert (
        again["stages"][0]["targets"]["words"]["rate"]
        == gemel.Recipe.load("fast").stages[0].targets.words.rate
    )
    (tmp_path / "used.toml").write_text(command("inspect", model_folder, "--toml").out)
    assert gemel.Recipe.load(tmp_path / "used.toml").table.width == 32
    assert command("inspect", "fast", model_folder).refused("give it alone")


def test_a_model_shows_its_history_and_recipe(command, model_folder):
    out = command("inspect", model_folder).out
    for words in ("words loss from", "[stages.targets.sentences]", "effective rank"):
        assert words in out


def test_classifiers_and_indexes_say_what_they_hold(command, model_folder, classifier_folder, tmp_path):
    gemel.Index(model_folder, ["abc", "def"]).save(tmp_path / "index")
    result = command("inspect", classifier_folder, tmp_path / "index", "--json")
    classifier, index = (subject["facts"] for subject in json.loads(result.out)["subjects"])
    assert classifier["classes"] == "2: animal, vehicle"
    assert index["holds"] == "2 items"


def test_the_page_keeps_texts_as_text(command, model_folder, classifier_folder, topics, tmp_path):
    texts = [f"<b>{text}\x1b[2J" for text, _ in topics.rows(20)]
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    page, query = tmp_path / "page.html", topics.words["animal"][0]
    arguments = ("inspect", model_folder, classifier_folder, "--query", query, "-o", page)
    assert command(*arguments).refused("--on")
    result = command(*arguments, "--on", tmp_path / "texts.txt")
    html = page.read_text("utf-8")
    assert html.count("&lt;b&gt;") == result.out.count("<b>") == 10
    assert "\x1b" not in html + result.out
    assert command(*arguments, "--on", tmp_path / "texts.txt").refused("--force")
