"""From the vectors of positive and negative pairs to a loss, for every similarity."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.distributed import ALONE
from gemel.neural.parallel import gathered
from gemel.recipes.targets import Scored
from gemel.vectors.similarity import crossed, paired

JUDGE_WIDTH = 128


class LearnedSimilarity(nn.Module):
    """The similarity `learned`: the logit of a classifier on two vectors, and perhaps their distance."""

    def __init__(self, width: int, distance: bool) -> None:
        super().__init__()
        # Two halves of one layer over the joined vectors, so that crossing them costs no product a pair.
        self.left, self.right = nn.Linear(width, JUDGE_WIDTH), nn.Linear(width, JUDGE_WIDTH, bias=False)
        self.distance = nn.Linear(1, JUDGE_WIDTH, bias=False) if distance else None
        self.verdict = nn.Linear(JUDGE_WIDTH, 1)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        hidden = self.left(a) + self.right(b)
        if self.distance:
            hidden = hidden + self.distance(torch.linalg.vector_norm(a - b, dim=-1, keepdim=True))
        logits: Tensor = self.verdict(torch.relu(hidden))[..., 0]
        return logits


class PairLoss(nn.Module):
    """One similarity under one loss. `dot` is scored raw, and `learned` by the `judge`."""

    def __init__(self, settings: Scored, similarity: str, judge: LearnedSimilarity | None) -> None:
        super().__init__()
        self.settings, self.similarity, self.judge = settings, similarity, judge
        self.ranks = ALONE  # whose pairs serve as negatives too

    def forward(self, a: Tensor, b: Tensor, groups: Tensor, negatives: Tensor | None = None) -> Tensor:
        """`a[i]` and `b[i]` are a positive pair. Pairs that share one of the `groups` are no negatives.

        Without `negatives`, one for each of `a`, the other pairs of the batch serve.
        """
        settings = self.settings
        if settings.loss == "contrastive":
            return self._contrastive(a, b, groups, negatives)
        apart = torch.ones_like(groups) if negatives is not None else groups != groups.roll(1)
        good, bad = self._paired(a, b), self._paired(a, b.roll(1, 0) if negatives is None else negatives)
        if settings.loss == "logistic":
            if not self.judge:  # a formula has no threshold of its own, so take the middle of the batch
                middle = (good.mean() + bad.mean()).detach() / 2
                good, bad = (good - middle) / settings.temperature, (bad - middle) / settings.temperature
            return (functional.softplus(-good) + apart * functional.softplus(bad)).mean() / 2
        if self.judge:
            good, bad = good.sigmoid(), bad.sigmoid()
        else:
            good, bad = settings.scale * good - settings.offset, settings.scale * bad - settings.offset
        if settings.loss == "triplet":
            return (apart * torch.relu(settings.margin - good + bad)).mean()
        return ((1 - good) ** 2 + apart * bad**2).mean() / 2

    def picking(self, a: Tensor, candidates: Tensor, right: Tensor) -> Tensor:
        """The contrastive loss of picking, for each of `a`, the `right` one of the `candidates`."""
        return functional.cross_entropy(self._logits(a, candidates), right)

    def _contrastive(self, a: Tensor, b: Tensor, groups: Tensor, negatives: Tensor | None) -> Tensor:
        ranks, all_groups = self.ranks, groups
        right = torch.arange(len(a), device=a.device) + ranks.rank * len(a)
        if ranks.size == 1:
            onward = self._logits(a, b)
            back = onward.T
        else:
            all_a, all_b = gathered(torch.cat([a, b], dim=1), ranks).chunk(2, dim=1)
            all_groups = gathered(groups[:, None], ranks)[:, 0]
            onward, back = self._logits(a, all_b), self._logits(all_a, b).T
        related = (groups[:, None] == all_groups).scatter_(1, right[:, None], False)
        onward, back = (logits.masked_fill(related, -torch.inf) for logits in (onward, back))
        if negatives is not None:
            onward = torch.cat([onward, self._logits(a, negatives)], dim=1)
        return (functional.cross_entropy(onward, right) + functional.cross_entropy(back, right)) / 2

    def _paired(self, a: Tensor, b: Tensor) -> Tensor:
        scores: Tensor = self.judge(a, b) if self.judge else paired(self.similarity, a, b)
        return scores

    def _logits(self, a: Tensor, b: Tensor) -> Tensor:
        if self.judge:
            return self._paired(a[:, None], b)
        if self.similarity == "weighted-jaccard":
            return self._paired(a[:, None], b) / self.settings.temperature
        if self.similarity == "cosine":  # scaling the vectors is less work than scaling every score
            return functional.normalize(a) / self.settings.temperature @ functional.normalize(b).T
        logits: Tensor = crossed(self.similarity, a, b) / self.settings.temperature
        return logits
