import numpy as np
import pytest
import torch

from gemel.neural.finetune import SetNetwork
from gemel.recipes.settings import FineTuning

MERGES = ["mean", "mean-var", "minmax", "all", "attention", "recurrent"]
VECTORS = np.random.default_rng(0).standard_normal((30, 5), np.float32)
OFFSETS = np.array([0, 1, 4, 30])


def network_of(merge):
    torch.manual_seed(0)
    network = SetNetwork(5, [2, 3], FineTuning(merge=merge, subset=6)).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return network


@pytest.mark.parametrize("merge", MERGES)
def test_a_set_depends_on_neither_its_batch_nor_unknown_items(merge):
    network = network_of(merge)
    together = network.logits(VECTORS, OFFSETS)
    for row, vectors in enumerate(np.split(VECTORS, OFFSETS[1:-1])):
        padded = np.insert(vectors, [0, 1], 0, axis=0)
        assert np.allclose(network.logits(padded, np.array([0, len(padded)])), together[row], atol=1e-4)


@pytest.mark.parametrize("merge", MERGES)
def test_only_recurrent_minds_the_order(merge):
    network, whole = network_of(merge), np.array([0, 30])
    shuffled = np.random.default_rng(1).permutation(VECTORS)
    same = np.allclose(network.logits(VECTORS, whole), network.logits(shuffled, whole), atol=1e-4)
    assert same == (merge != "recurrent")


def test_a_large_set_is_judged_in_parts_of_the_size_that_was_learned_from():
    items, bounds, firsts = network_of("minmax").parts(VECTORS, OFFSETS)
    assert sorted(items) == list(range(30))
    assert np.diff(bounds).tolist() == [1, 3, 7, 7, 6, 6]
    assert firsts.tolist() == [0, 1, 2, 6]


def test_the_attention_merge_finds_the_one_telling_item_that_the_mean_dilutes():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    vectors = rng.standard_normal((400, 16, 8), np.float32)
    vectors[1::2, 0, 0] += 4
    network, offsets = (
        SetNetwork(8, [2], FineTuning(merge="attention", subset=16)).eval(),
        np.arange(201) * 16,
    )
    network.initialise(torch.tensor(vectors[:200].reshape(-1, 8)), offsets, labels[:200, None])
    answers = network.logits(vectors[200:].reshape(-1, 8), offsets).argmax(axis=1)
    by_best_mean = vectors[200:, :, 0].mean(axis=1) > 4 / 16 / 2
    assert np.mean(answers == labels[200:]) > 0.88 > 0.75 > np.mean(by_best_mean == labels[200:])
