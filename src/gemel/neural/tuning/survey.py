"""Learning attention maps from the labelled rows' patches, which are encoded once."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gemel.data import Sets
from gemel.media import Bytes
from gemel.neural.device import on_threads
from gemel.neural.tuning.maps import AttentionMaps, MapLayer, first_of, patches_of
from gemel.vectors.encoder import Encoder, Ints

# Rows are read, class by class in turn, until so many pieces are held: at most 200 MB.
MOST_PIECES, PIECES_A_ROW, WHITENING_PIECES = 1600, 32, 128
WIDTH, NOISE = 256, 0.1  # whitening keeps so many directions, and does not blow up those under the noise
WHITENING_POWER = 0.3  # at 0.5, which is all the way, noise weighs as much as any pattern
CANDIDATES, EXEMPLARS, UNUSUAL_SHARE = 2048, 8, 0.25
STEPS, RATE = 100, 0.02
# Beside the summed loss. That on a direction's plain length lets a class go without, if it is a mere absence.
SQUARE_PENALTY, LENGTH_PENALTY = 1, 10
FEWEST_ROWS, MOST_ROWS, PATCHES_A_STEP = 8, 64, 8192


class Survey:
    def __init__(self, encoder: Encoder, rows: Sets, labels: Ints, seed: int, threads: int) -> None:
        """`labels` is (rows, label columns)."""
        self._encoder, self._seed, self._threads = first_of(encoder), seed, threads
        rng = np.random.default_rng(seed)
        order = _in_turn(labels[:, 0], rng)
        held = list(self._pieces(rows, order, rng))
        self._rows, self._offsets = order[: len(held)], np.cumsum([0, *map(len, held)])
        self._labels, pieces = torch.tensor(labels[self._rows]), np.concatenate(held)
        with on_threads(threads), torch.no_grad():
            sample = patches_of(self._encoder, pieces[rng.permutation(len(pieces))[:WHITENING_PIECES]])
            self._centre, self._whitening = _whitening(sample.flatten(0, 2))
            parts = np.split(pieces, range(WHITENING_PIECES, len(pieces), WHITENING_PIECES))
            white = ((patches_of(self._encoder, part) - self._centre) @ self._whitening for part in parts)
            self._patches = torch.cat([each.flatten(1, 2).half() for each in white])
            self._means = torch.stack([each.float().mean(dim=(0, 1)) for each in self._by_row(self._patches)])
            self._candidates, self._likeness = self._matches(rng)

    def maps(self, classes: Sequence[int], without: Sequence[int] = ()) -> AttentionMaps:
        """`classes` counts each label column's. The labels of the rows `without` are not looked at."""
        rows, rng = np.flatnonzero(~np.isin(self._rows, without)), np.random.default_rng(self._seed)
        layer = MapLayer(len(self._whitening), self._whitening.shape[1], classes)
        patches = self._offsets[-1] * self._patches.shape[1] / len(self._rows)
        size = min(int(np.clip(PATCHES_A_STEP / patches, FEWEST_ROWS, MOST_ROWS)), len(rows))
        optimiser = torch.optim.Adam(layer.parameters(), RATE)
        with on_threads(self._threads), torch.enable_grad():
            self._start(layer, rows, rng.permutation(rows)[: 2 * size])
            for step in range(STEPS):
                batch = rng.choice(rows, size, replace=False)
                scores = torch.split(self._scores(layer, batch), layer.classes, 2)
                pairs = zip(scores, self._labels[batch].T, strict=True)
                losses = [
                    functional.cross_entropy(each.mT, truth[:, None].expand(-1, 2)) for each, truth in pairs
                ]
                torch.autograd.backward([*losses, _penalty(layer) / len(rows)])
                optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
                optimiser.step()
                optimiser.zero_grad()
        return AttentionMaps(self._encoder, layer.requires_grad_(False))

    @torch.no_grad()
    def _start(self, layer: MapLayer, rows: Ints, sample: Ints) -> None:
        """A class starts from the candidates that its rows have and others lack, and from their mean.

        From an even start, gradients learn the training rows by heart before they find a small mark.
        """
        ranks = self._likeness[rows].argsort(dim=0).argsort(dim=0).float()
        members = torch.hstack([*map(functional.one_hot, self._labels[rows].T, layer.classes)]).float()
        best = (members.T @ (ranks - ranks.mean(dim=0))).topk(min(EXEMPLARS, ranks.shape[1])).indices
        means = self._means[rows] - self._means[rows].mean(dim=0)
        starts = functional.normalize(self._candidates[best].mean(dim=1)) + functional.normalize(
            members.T @ means
        )
        layer.attention[:] = functional.normalize(starts)
        layer.centre[:], layer.whitening[:] = self._centre, self._whitening
        layer.bias.sub_(self._scores(layer, sample).mean(dim=0))

    def _scores(self, layer: MapLayer, rows: Ints) -> Tensor:
        pieces = [np.arange(self._offsets[row], self._offsets[row + 1]) for row in rows]
        scores: Tensor = layer(
            self._patches[np.concatenate(pieces)].float(), np.cumsum([0, *map(len, pieces)])
        )
        return scores

    def _matches(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Some unusual patches, and (rows, those): the cosine of each row's nearest patch."""
        count = max(int(UNUSUAL_SHARE * self._patches.shape[1]), 1)
        lengths, places = torch.stack([each.float().norm(dim=1) for each in self._patches]).topk(count)
        unusual = self._patches[torch.arange(len(places))[:, None], places]
        priorities = lengths.flatten().numpy() ** 4 / rng.exponential(size=lengths.numel())
        candidates = functional.normalize(unusual.flatten(0, 1)[np.argsort(-priorities)[:CANDIDATES]].float())
        rows = (each.flatten(0, 1).float() for each in self._by_row(unusual))
        return candidates, torch.stack(
            [(functional.normalize(each) @ candidates.T).amax(dim=0) for each in rows]
        )

    def _by_row(self, pieces: Tensor) -> Sequence[Tensor]:
        return torch.tensor_split(pieces, self._offsets[1:-1].tolist())

    def _pieces(self, rows: Sets, order: Ints, rng: np.random.Generator) -> Iterator[Bytes]:
        count = 0
        for row in order.tolist():
            items = rows.members(row)
            chosen = np.sort(rng.permutation(len(items))[:PIECES_A_ROW])
            pieces = np.concatenate(self._encoder.pieces_of([items[at] for at in chosen]))
            yield pieces[rng.permutation(len(pieces))[:PIECES_A_ROW]]
            if (count := count + min(len(pieces), PIECES_A_ROW)) >= MOST_PIECES:
                return


def _penalty(layer: MapLayer) -> Tensor:
    """Narrower patch vectors are shorter, and need longer directions."""
    share = layer.attention.shape[1] / WIDTH
    squares, reading = share * layer.attention.square().sum(dim=1), share * layer.reading.square().sum()
    return SQUARE_PENALTY * (squares.sum() + reading) + LENGTH_PENALTY * (squares + 1e-8).sqrt().sum()


def _in_turn(labels: Ints, rng: np.random.Generator) -> Ints:
    """The rows in a random order in which the classes take turns."""
    by_class = np.lexsort((rng.random(len(labels)), labels))
    turns = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return by_class[np.argsort(turns, kind="stable")]


def _whitening(sample: Tensor) -> tuple[Tensor, Tensor]:
    centre, variances = sample.mean(dim=0), sample.var(dim=0, correction=0)
    gains = (variances + NOISE * variances.mean() + 1e-8).rsqrt()
    standard = (sample - centre) * gains
    spreads, axes = torch.linalg.eigh(standard.T @ standard / len(sample))
    spreads = spreads[-WIDTH:].clamp(min=0)
    scales = (spreads + NOISE) ** -WHITENING_POWER
    return centre, gains[:, None] * axes[:, -WIDTH:] * scales * ((spreads * scales**2).mean() + 1e-8).rsqrt()
