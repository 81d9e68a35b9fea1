import runpy
import sys
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import torch

import gemel
from gemel import GemelError, Recipe
from gemel.neural.losses import PairLoss
from gemel.neural.targets import Drawn, Target
from gemel.neural.text.spans import SentenceSampler, bucket_by_length
from gemel.recipes import Preparation
from gemel.recipes.targets import PairTarget
from gemel.text.corpus import Groups, prepare


def fell(model, target):
    losses = [sample.losses[target] for sample in model.history.stages[-1].samples]
    return fmean(losses[-8:]) < 0.97 * fmean(losses[:4])


@pytest.mark.parametrize(
    ("similarity", "loss"),
    [
        *((similarity, "contrastive") for similarity in ("cosine", "jaccard", "weighted-jaccard")),
        *[("cosine", "triplet"), ("dot", "logistic"), ("euclidean", "pair"), ("jaccard", "triplet")],
        *(("learned", loss) for loss in ("contrastive", "pair", "triplet", "logistic")),
    ],
)
def test_each_similarity_and_each_loss_learns(train, similarity, loss):
    targets = {"sentences": {"loss": loss, "batch": 32, "temperature": 0.1}}
    assert fell(train("conv", targets, similarity, network={"dense": 16}), "sentences")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("sentences", {"positives": "document", "subspans": True, "shortest": 3}),
        ("overlap", {"shortest": 2}),
        ("tokens", {}),
        ("tokens", {"loss": "pair"}),
        ("masked", {}),
        ("next-sentence", {"vocabulary": 100, "batch": 16}),
        ("pick-sentence", {}),
    ],
    ids=str,
)
def test_each_target_learns_alone(train, name, settings):
    assert fell(
        train("conv", {name: {"batch": 32, **settings}}, steps=80 if name == "pick-sentence" else 40), name
    )


@pytest.mark.parametrize(
    ("network", "frequent"), [({"reverse": True}, 0), ({"bidirectional": True}, 8)], ids=str
)
@pytest.mark.filterwarnings("ignore:.*too little")
def test_the_next_token_is_learned_where_it_can_be_told_and_never_seen(train, pile, network, frequent):
    words, rng = pile.topics[0][:16], np.random.default_rng(0)
    in_order = [" ".join(np.roll(words, shift)) for shift in range(16)]
    at_random = [" ".join(rng.choice(words, 16)) for _ in range(400)]

    def last_loss(texts):
        texts = [f"{text} {number}" for number, text in enumerate(texts)]
        model = train(
            "lstm",
            {"next-token": {"span": 8, "batch": 32, "frequent": frequent}},
            data=texts,
            network=network,
        )
        return model.history.stages[-1].samples[-1].losses["next-token"]

    assert last_loss(in_order * 25) < 1 < 2.5 < last_loss(at_random)


def test_sets_and_labels_pull_their_members_together(train, pile, tmp_path):
    """Each text repeats one word, so only the groups can tell the topics."""
    sets = [[f"{word} " * times for word in topic] for topic in pile.topics for times in (1, 2, 3)]
    table = tmp_path / "labels.csv"
    table.write_text(
        "text,label\n" + "".join(f"{text},{i // 3}\n" for i, texts in enumerate(sets) for text in texts)
    )
    with pytest.warns(gemel.GemelWarning):
        for encoder, name, data in [
            ("conv", "sets", sets),
            ("table", "sets", sets),
            ("conv", "labels", table),
        ]:
            assert pile.purity(train(encoder, {name: {"items": 2}}, data=data)) > 0.9


def test_overlap_trains_in_the_kernel(train, pile):
    model = train("table", {"overlap": {"shortest": 2, "span": 6}})
    assert not model.history.stages[0].neural
    assert pile.purity(model) > 0.9


def test_parts_of_speech_shape_a_word_table_that_needs_no_pytorch(train, pile, tags_file):
    model = train("table", {"words": {}, "pos": {"tags": str(tags_file)}}, steps=20)
    assert fell(model, "pos")
    assert fell(model, "words")
    assert model.table is model.encoder
    assert model.history.stages[0].discarded == 17 * 4


@pytest.mark.parametrize(
    "name",
    [
        recipe.name
        for recipe in map(Recipe.load, Recipe.names())
        if recipe.kind == "text" and any(stage.network for stage in recipe.stages)
    ],
)
def test_every_named_recipe_with_a_network_runs(name, articles, tags_file):
    recipe = Recipe.load(name)
    options = {
        "width": 8,
        "boilerplate": False,
        **({"pos.tags": str(tags_file)} if recipe.stages[-1].targets.pos else {}),
    }
    model = gemel.pretrain(articles, recipe=name, options=options, steps=4, threads=1)
    assert set(model.history.stages[-1].samples[-1].losses) == set(recipe.stages[-1].targets.named())


def test_a_corpus_that_cannot_serve_a_target_is_refused(train, pile):
    with pytest.raises(GemelError, match="no text has 2"):
        train(data=pile.texts)
    with pytest.raises(GemelError, match="--set"):
        train("table", {"sets": {}})
    with pytest.raises(GemelError, match=r"pos\.tags"):
        train("gru", {"pos": {}})


def test_the_losses_by_hand():
    a, b, groups = torch.eye(2), torch.tensor([[0.6, 0.8], [0.0, 1.0]]), torch.arange(2)

    def loss(**settings):
        return PairLoss(PairTarget(**settings), "cosine", None)(a, b, groups).item()

    assert loss(loss="pair") == pytest.approx((0.4**2 + 0.8**2) / 4)
    assert loss(loss="triplet", margin=0.5) == pytest.approx(0.3 / 2)
    gaps = np.array([0.6, 0.2, -0.2, 1.0])  # each right score less the wrong one, by rows and by columns
    assert loss(temperature=1) == pytest.approx(np.log1p(np.exp(-gaps)).mean())
    assert PairLoss(PairTarget(), "cosine", None)(a, b, torch.zeros(2)) == 0


def test_neighbours_keep_to_their_document(articles, tmp_path):
    corpus = prepare(
        ["One.", *articles[:9], "Two. Three."], tmp_path, Preparation(min_count=1), sentences=True
    )
    sampler, rng = SentenceSampler(corpus), np.random.default_rng(0)
    first = sampler.draw(rng, 500, others=2)
    other = sampler.draw_other(rng, first, skipped=2)
    assert set(sampler.documents(first)) == set(range(1, 10))
    assert (sampler.documents(first + 1) == sampler.documents(other)).all()
    assert not np.isin(other - first, [0, 1]).any()


def test_no_member_stands_on_both_sides():
    numbers = np.array([0, 1, -1, 1, 0, 2, 1, 1, 1])
    groups, members = Groups.from_ids(numbers, "sets").draw(np.random.default_rng(0), 200, 3)
    assert (numbers[members] == groups[:, None]).all()
    assert not any(set(a) & set(b) for a, b in zip(*members, strict=True))


def test_batches_hold_every_span_once_with_little_padding():
    lengths = np.random.default_rng(0).integers(1, 65, 2000)
    batches = bucket_by_length(lengths, 4096)
    assert sorted(np.concatenate(batches)) == list(range(2000))
    assert sum(len(each) * lengths[each].max() for each in batches) < 1.2 * lengths.sum()


def test_a_target_of_ones_own_gets_the_vectors_of_what_it_drew(train, articles):
    class Topic(Target):
        def draw(self, rng):
            documents = rng.integers(400, size=16)
            return Drawn(self.context.select(documents, rng, self.settings), documents % 4)

        def forward(self, batch):
            return torch.nn.functional.cross_entropy(batch.vectors[:, :4], batch.groups)

    recipe = train(steps=0).recipe
    assert fell(
        gemel.pretrain(articles, recipe=recipe, targets={"topic": Topic}, steps=20, threads=1), "topic"
    )


def test_the_example_adds_a_target_that_the_model_does_not_need(articles, tmp_path, monkeypatch, capsys):
    example = Path(__file__).parents[2] / "examples/own_target.py"
    assert len(example.read_text().splitlines()) < 40
    (tmp_path / "texts.txt").write_text("\n".join(articles))
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "texts.txt"), str(tmp_path / "model")])
    runpy.run_path(str(example), run_name="__main__")
    losses = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()]
    assert losses[-1] < losses[0] / 2
    assert "length" in gemel.load(tmp_path / "model").history.stages[-1].targets
