import pytest

from gemel import Classifier, GemelError


def test_with_no_labels_every_topic_is_shown(language, model):
    texts, labels = language.draw(90, on_topic=0.9)
    found = Classifier(model).suggest(texts, 3)
    assert sorted(labels[each.row] for each in found) == [0, 1, 2]
    assert all(each.item == texts[each.row] and each.prediction is None for each in found)


def test_doubtful_rows_come_before_clear_ones(language, fitted):
    clear = language.draw(40, seed=5, on_topic=1)[0]
    torn = [
        " ".join([*language.words[0, at : at + 5], *language.words[1, at : at + 5]]) for at in range(0, 50, 5)
    ]
    found = fitted.suggest([*clear, *torn], 4)
    assert [each.drawn for each in found] == ["chosen", "chosen", "random", "chosen"]
    assert all(each.row >= len(clear) for each in found if each.drawn == "chosen")
    assert found[0].confidence == pytest.approx(fitted.confidence([found[0].item])[0])


def test_the_random_rows_are_a_fair_sample(language, fitted):
    texts = language.draw(300, seed=5, on_topic=0.3)[0]
    found, confidence = fitted.suggest(texts, 150), fitted.predict_proba(texts).max(axis=1)
    random, chosen = ([each.row for each in found if each.drawn == how] for how in ("random", "chosen"))
    assert len(set(random)) == 50 and not set(random) & set(chosen)
    assert confidence[random].mean() == pytest.approx(confidence.mean(), abs=0.05)
    assert confidence[chosen].mean() < confidence.mean() - 0.1


def test_like_finds_a_rare_class_without_repeats(language, model, fitted):
    texts, labels = language.draw(300, seed=7, on_topic=0.8)
    rare = texts[2:18:3]
    pile = [text for text, label in zip(texts, labels, strict=True) if label != 2] + rare * 9
    found = fitted.suggest(pile, 7, like="2")
    assert sorted(each.item for each in found[:6]) == sorted(rare) and found[6].item not in rare
    assert {each.drawn for each in found} == {"like"}
    with pytest.raises(GemelError, match="no class 'spam'; give one of"):
        fitted.suggest(pile, like="spam")
    with pytest.raises(GemelError, match="fit a classifier"):
        Classifier(model).suggest(pile, like=2)


def test_near_duplicates_and_blanks_are_left_out(language, fitted):
    first, second = language.draw(2, seed=6, length=30)[0]
    found = fitted.suggest([first, first.upper(), f"{first} thanks", "", " ", second, second], 5)
    assert sorted(each.item.lower()[:20] for each in found) == sorted([first[:20], second[:20]])
    assert fitted.suggest([]) == fitted.suggest([""]) == []


def test_sets_are_suggested_whole(language, model):
    sets, labels = language.draw_sets(12)
    classifier = Classifier(model, threads=1).fit(sets[:6], labels[:6])
    found = classifier.suggest([*sets[6:], sets[6][::-1]], 7)
    assert sorted(sorted(each.item) for each in found) == sorted(map(sorted, sets[6:]))


def test_a_model_is_needed():
    with pytest.raises(GemelError, match="give the Classifier a model"):
        Classifier().suggest(["a text"])
