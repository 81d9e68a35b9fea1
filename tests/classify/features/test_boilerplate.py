"""Texts that are mostly boilerplate."""

import numpy as np
import pytest

import gemel
from gemel import Classifier


def dressed(texts, teams=None):
    """Each text in HTML, with a signature and a quotation of another."""
    return [
        f"<html><body><p>{text}</p>-- <br>Ada Moreau<br>{team} desk, Larch Payments<br>"
        f"<div>On Mon, {row % 28 + 1} May 2024 at 9:15, Liam Ito &lt;liam@example.com&gt; wrote:</div>"
        f"<blockquote>{quoted}</blockquote></body></html>"
        for row, (text, quoted, team) in enumerate(
            zip(
                texts,
                np.random.default_rng(0).permutation(texts),
                teams or ["Help"] * len(texts),
                strict=True,
            )
        )
    ]


def test_accuracy_is_within_three_points_of_the_clean_texts(fitted, model, few, unlabelled, unseen, tmp_path):
    clean = fitted.score(*unseen)
    Classifier(model, unlabelled=dressed(unlabelled)).fit(dressed(few[0]), few[1]).save(tmp_path)
    assert gemel.load(tmp_path).hyperparameters_["1"].weights["recurring"] == 0
    assert gemel.load(tmp_path).score(dressed(unseen[0]), unseen[1]) >= clean - 0.03 > 0.8


@pytest.mark.parametrize(("labels", "pooled"), [(24, False), (24, True), (90, False)])
def test_a_label_that_shows_only_in_the_boilerplate_is_learned(labels, pooled, model, language, tmp_path):
    def draw(count, seed):
        texts, answers = language.draw(count, seed, on_topic=0)
        return dressed(texts, [("Sales", "Fraud", "Legal")[answer] for answer in answers]), answers

    classifier = Classifier(model, unlabelled=draw(300, 2)[0] if pooled else None, threads=1)
    classifier.fit(*draw(labels, 0)).save(tmp_path)
    texts, answers = draw(150, 1)
    assert "desk" not in classifier.head_.features.boilerplate.strip(texts[0])
    assert gemel.load(tmp_path).score(texts, answers) > 0.9
