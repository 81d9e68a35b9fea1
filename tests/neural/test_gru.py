import pytest
import torch

from gemel.neural.text.layers import Gru
from gemel.recipes.stages import Network


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("lengths", [[7, 2, 5], [2], [1, 1]])
def test_training_has_the_outputs_and_gradients_of_pytorchs_gru(lengths, bidirectional):
    torch.manual_seed(0)
    gru = Gru(5, Network(width=8, layers=2, bidirectional=bidirectional)).double()
    rows = torch.randn(len(lengths), max(lengths), 5, dtype=torch.double, requires_grad=True)
    found = []
    for training in (True, False):
        outputs, last = gru.train(training)(rows, torch.tensor(lengths))
        loss = outputs.exp().sum() + last.square().sum()
        found.append([outputs, last, *torch.autograd.grad(loss, [rows, *gru.parameters()])])
    torch.testing.assert_close(*found)


def test_it_trains_in_bfloat16():
    gru, rows, lengths = Gru(5, Network(width=8)), torch.randn(2, 7, 5), torch.tensor([7, 4])
    with torch.autocast("cpu", torch.bfloat16):
        outputs, _ = gru(rows, lengths)
    torch.testing.assert_close(outputs, gru.eval()(rows, lengths)[0], atol=0.03, rtol=0)
    outputs.sum().backward()
    assert all(each.grad.any() for each in gru.parameters())
