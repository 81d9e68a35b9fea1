"""From the vectors of positive and negative pairs to a loss, for every similarity."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.distributed import ALONE
from gemel.neural.parallel import all_gather_rows
from gemel.recipes.targets import PairTarget
from gemel.vectors.similarity import score_matrix, score_pairs

HIDDEN_WIDTH = 128


class LearnedSimilarity(nn.Module):
    """An MLP on two vectors, and perhaps their distance, that returns the logit of their being a pair."""

    def __init__(self, width: int, distance: bool) -> None:
        super().__init__()
        # Two halves of one layer over the joined vectors, so that crossing them costs no product a pair.
        self.left, self.right = nn.Linear(width, HIDDEN_WIDTH), nn.Linear(width, HIDDEN_WIDTH, bias=False)
        self.distance = nn.Linear(1, HIDDEN_WIDTH, bias=False) if distance else None
        self.verdict = nn.Linear(HIDDEN_WIDTH, 1)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        hidden = self.left(a) + self.right(b)
        if self.distance:
            hidden = hidden + self.distance(torch.linalg.vector_norm(a - b, dim=-1, keepdim=True))
        logits: Tensor = self.verdict(torch.relu(hidden))[..., 0]
        return logits


class PairLoss(nn.Module):
    """The InfoNCE, logistic, triplet or squared loss under one similarity. `dot` is scored raw."""

    def __init__(self, settings: PairTarget, similarity: str, learned: LearnedSimilarity | None) -> None:
        super().__init__()
        self.settings, self.similarity, self.judge = settings, similarity, learned
        self.ranks = ALONE  # whose pairs serve as negatives too

    def forward(self, a: Tensor, b: Tensor, groups: Tensor, negatives: Tensor | None = None) -> Tensor:
        """Return the mean loss. `a[i]` and `b[i]` are a positive pair, `a[i]` and `negatives[i]` not.

        Without `negatives` the batch's other pairs serve, but for those that share one of the `groups`.
        """
        settings = self.settings
        if settings.loss == "contrastive":
            return self._contrastive(a, b, groups, negatives)
        apart = torch.ones_like(groups) if negatives is not None else groups != groups.roll(1)
        positive = self._score(a, b)
        negative = self._score(a, b.roll(1, 0) if negatives is None else negatives)
        if settings.loss == "logistic":
            if not self.judge:  # a formula has no threshold of its own, so take the middle of the batch
                middle = (positive.mean() + negative.mean()).detach() / 2
                positive = (positive - middle) / settings.temperature
                negative = (negative - middle) / settings.temperature
            return (functional.softplus(-positive) + apart * functional.softplus(negative)).mean() / 2
        if self.judge:
            positive, negative = positive.sigmoid(), negative.sigmoid()
        else:
            positive = settings.scale * positive - settings.offset
            negative = settings.scale * negative - settings.offset
        if settings.loss == "triplet":
            return (apart * torch.relu(settings.margin - positive + negative)).mean()
        return ((1 - positive) ** 2 + apart * negative**2).mean() / 2

    def cross_entropy(self, a: Tensor, candidates: Tensor, right: Tensor) -> Tensor:
        """Return the loss of picking, for each of `a`, the `right` one of the `candidates`."""
        return functional.cross_entropy(self._logits(a, candidates), right)

    def _contrastive(self, a: Tensor, b: Tensor, groups: Tensor, negatives: Tensor | None) -> Tensor:
        ranks, all_groups = self.ranks, groups
        right = torch.arange(len(a), device=a.device) + ranks.rank * len(a)
        if ranks.size == 1:
            by_row = self._logits(a, b)
            by_column = by_row.T
        else:
            all_a, all_b = all_gather_rows(torch.cat([a, b], dim=1), ranks).chunk(2, dim=1)
            all_groups = all_gather_rows(groups[:, None], ranks)[:, 0]
            by_row, by_column = self._logits(a, all_b), self._logits(all_a, b).T
        related = (groups[:, None] == all_groups).scatter_(1, right[:, None], False)
        by_row, by_column = (logits.masked_fill(related, -torch.inf) for logits in (by_row, by_column))
        if negatives is not None:
            by_row = torch.cat([by_row, self._logits(a, negatives)], dim=1)
        return (functional.cross_entropy(by_row, right) + functional.cross_entropy(by_column, right)) / 2

    def _score(self, a: Tensor, b: Tensor) -> Tensor:
        scores: Tensor = self.judge(a, b) if self.judge else score_pairs(self.similarity, a, b)
        return scores

    def _logits(self, a: Tensor, b: Tensor) -> Tensor:
        if self.judge:
            return self._score(a[:, None], b)
        if self.similarity == "weighted-jaccard":
            return self._score(a[:, None], b) / self.settings.temperature
        if self.similarity == "cosine":  # scaling the vectors is less work than scaling every score
            return functional.normalize(a) / self.settings.temperature @ functional.normalize(b).T
        logits: Tensor = score_matrix(self.similarity, a, b) / self.settings.temperature
        return logits
