import pytest
import torch

from gemel.neural.gru import outputs_of


@pytest.mark.parametrize("tokens", [1, 7])
def test_outputs_and_gradients_are_pytorchs(tokens):
    torch.manual_seed(0)
    cell, rows = torch.nn.GRU(5, 4, batch_first=True), torch.randn(3, tokens, 5, requires_grad=True)
    ours, theirs, slopes = outputs_of(cell, rows), cell(rows)[0], torch.randn(3, tokens, 4)
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(each, [rows, *cell.parameters()], slopes) for each in (ours, theirs))
    torch.testing.assert_close(*gradients)
