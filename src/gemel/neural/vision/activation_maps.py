"""Class activation maps (Zhou et al., 2016): what each cell of a network's maps adds to a linear score."""

import torch
from torch import Tensor

from gemel.neural.vision.network import VisionNetwork

PIECES = 16  # at once; a long sound has thousands, and their maps and slopes would not fit in memory


def map_activations(network: VisionNetwork, pieces: Tensor, directions: Tensor) -> list[Tensor]:
    """Return each map's part in an item's unit vector along `directions`, (width, classes).

    A part is (classes, rows, columns), with the pieces side by side. What a pooled feature adds above its
    usual level goes to the cells, by their shares in it. One below is an absence, which has no place.
    """
    batches = torch.split(pieces, PIECES)
    length = torch.cat([network(each) for each in batches]).sum(dim=0).norm().clamp(min=1e-9)
    parts = [_map_batch(network, each, directions / length) for each in batches]
    return [torch.cat(each, dim=2) for each in zip(*parts, strict=True)]


@torch.enable_grad()
def _map_batch(network: VisionNetwork, pieces: Tensor, directions: Tensor) -> list[Tensor]:
    passes = [[each.requires_grad_() for each in maps] for maps in network.maps(pieces)]
    vector = network.finish(features := network.pool(passes), pieces).sum(dim=0)
    if (usual := getattr(network.standard, "running_mean", None)) is None:
        return _map_patches(passes[0][0].detach(), directions)
    maps = [(each, is_mirrored) for is_mirrored, some in enumerate(passes) for each in some]
    with torch.no_grad():
        # Each cell times a feature's slope there adds up to this, and not to the feature, if that is a root.
        sums = features * (network.pool([[2 * each for each in some] for some in passes]) / features).log2()
        shares = ((features - usual) / sums).nan_to_num(0, 0, 0).clamp(min=0)
    by_class = []
    for score in vector @ directions:
        (weights,) = torch.autograd.grad(score, features, retain_graph=True)
        slopes = torch.autograd.grad(
            features, [each for each, _ in maps], weights * shares, retain_graph=True
        )
        cells = ((each.detach() * slope).sum(dim=1) for (each, _), slope in zip(maps, slopes, strict=True))
        by_class.append([torch.hstack([*each]) for each in cells])
    parts = map(torch.stack, zip(*by_class, strict=True))
    return [each.flip(2) if is_mirrored else each for each, (_, is_mirrored) in zip(parts, maps, strict=True)]


def _map_patches(patches: Tensor, directions: Tensor) -> list[Tensor]:
    """A published CNN's vector is the mean of its patches. For a class token, that mean stands in."""
    if patches.shape[1] != len(directions):
        return []
    scores = torch.einsum("pwrc,wk->krc", patches, directions)
    return [(scores - scores.mean(dim=(1, 2), keepdim=True)) / scores[0].numel()]
