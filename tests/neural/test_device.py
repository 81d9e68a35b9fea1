"""No GPU is at hand, so PyTorch's answers about them are mocked."""

from contextlib import nullcontext

import pytest
import torch

import gemel
from gemel.neural import device


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_takes_only_a_device_that_can_be_used(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)  # a card is counted even if its driver is old
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert device.as_device("auto").type == expected
    with pytest.raises(gemel.GemelError, match="finds no device cuda"):
        device.as_device("cuda:1" if cuda else "cuda")


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_gpu_is_seeded_and_gets_its_state_back(monkeypatch, kind):
    states, backend = ["the program's"], getattr(torch, kind)
    monkeypatch.setattr(backend, "get_rng_state", lambda _: states[-1])
    monkeypatch.setattr(backend, "set_rng_state", lambda state, _: states.append(state))
    monkeypatch.setattr(backend, "manual_seed", states.append)
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    with device.seeded(7, torch.device(kind)):
        assert states[-1] == 7
    assert states[-1] == "the program's"


@pytest.mark.parametrize("weights", [None, torch.tensor([0.5, 2.0, -1.0, 3.0])], ids=["mean", "weighted"])
def test_bags_are_the_same_on_a_device_without_embedding_bag(monkeypatch, weights):
    def bags_and_gradient():
        rows = torch.arange(12.0).reshape(4, 3).requires_grad_()
        bags = device.embedding_bag(torch.tensor([3, 1, 1, 0]), rows, torch.tensor([0, 3, 3, 4]), weights)
        return bags, torch.autograd.grad(bags.square().sum(), rows)

    expected = bags_and_gradient()
    monkeypatch.setattr(device, "WITHOUT_EMBEDDING_BAG", ("cpu",))
    monkeypatch.delattr(torch.nn.functional, "embedding_bag")
    torch.testing.assert_close(bags_and_gradient(), expected)
