"""The targets that pair spans. Each draws all first halves, then all second halves, then any negatives."""

import numpy as np
import torch
from torch import Tensor

from gemel.neural.losses import PairLoss
from gemel.neural.targets.target import Context, Drawn, Target
from gemel.neural.text.spans import Spans
from gemel.recipes import targets
from gemel.text.groups import Groups
from gemel.vectors.encoder import Ints


class Paired(Target):
    settings: targets.Paired

    def __init__(self, context: Context, settings: targets.Paired) -> None:
        super().__init__(context, settings)
        self.loss = PairLoss(settings, context.similarity, context.network.judge)

    def paired(self, vectors: Tensor, drawn: Drawn) -> Tensor:
        a, b, *negatives = vectors.split(len(drawn.groups))  # type: ignore[no-untyped-call]
        loss: Tensor = self.loss(a, b, torch.as_tensor(drawn.groups, device=a.device), *negatives)
        return loss

    def sentences(self, rng: np.random.Generator, *numbers: Ints) -> Spans:
        return self.context.drawer.spans(np.concatenate(numbers)).cut(rng, self.settings)


class Sentences(Paired):
    settings: targets.Sentences

    def draw(self, rng: np.random.Generator) -> Drawn:
        drawer, settings, near = self.context.drawer, self.settings, self.settings.negatives == "document"
        if settings.positives == "spans":
            return self._two_spans(rng)
        first = drawer.sentences(rng, settings.batch, company=1 + near)
        second = first + 1 if settings.positives == "adjacent" else drawer.elsewhere(rng, first)
        negatives = [drawer.elsewhere(rng, first, skipped=2)] if near else []
        groups = drawer.passage_of(first, settings.reach)
        return Drawn(self.sentences(rng, first, second, *negatives), groups)

    def _two_spans(self, rng: np.random.Generator) -> Drawn:
        """As in the kernel: two spans of one length, within reach of each other, that do not overlap."""
        drawer, settings = self.context.drawer, self.settings
        sentences = drawer.sentences(rng, settings.batch)
        whole = drawer.whole(drawer.document_of(sentences))
        reach = np.minimum(whole.lengths, settings.reach)
        starts = np.clip(
            drawer.spans(sentences).starts - reach // 2, whole.starts, whole.starts + whole.lengths - reach
        )
        size = np.clip(reach // 2, 1, rng.integers(min(settings.shortest, settings.span), settings.span + 1))
        first, second = np.sort(
            rng.integers(np.maximum(reach - 2 * size, 0) + 1, size=(2, len(size))), axis=0
        )
        places = np.concatenate([starts + first, starts + np.minimum(second + size, reach - size)])
        return Drawn(Spans(places, np.tile(size, 2)), drawer.passage_of(sentences, settings.reach))


class Overlap(Paired):
    def draw(self, rng: np.random.Generator) -> Drawn:
        drawer, settings = self.context.drawer, self.settings
        numbers = drawer.sentences(rng, settings.batch)
        whole, adjacent = drawer.spans(numbers), (rng.random(len(numbers)) < 0.5) & drawer.has_next(numbers)
        wanted = rng.integers(min(settings.shortest, settings.span), settings.span + 1, len(numbers))
        size = np.clip(3 * whole.lengths // 4, 1, wanted)
        shift = np.minimum(rng.integers(1, np.maximum(size, 2)), whole.lengths - size)
        first = whole.starts + rng.integers(whole.lengths - size - shift + 1)
        sentences, chosen = self.sentences(rng, numbers, numbers + adjacent), np.tile(adjacent, 2)
        starts = np.where(chosen, sentences.starts, np.concatenate([first, first + shift]))
        return Drawn(Spans(starts, np.where(chosen, sentences.lengths, np.tile(size, 2))), numbers)


class Sets(Paired):
    """Each side is the mean of some of a set's texts."""

    settings: targets.Members
    name = "sets"

    def __init__(self, context: Context, settings: targets.Members) -> None:
        super().__init__(context, settings)
        numbers, empty = getattr(context.corpus, self.name), np.diff(context.corpus.documents) == 0
        self.groups = Groups.of(None if numbers is None else np.where(empty, -1, numbers), self.name)

    def draw(self, rng: np.random.Generator) -> Drawn:
        groups, members = self.groups.draw(rng, self.settings.batch, self.settings.items)
        return Drawn(self.context.drawer.whole(members.ravel()).cut(rng, self.settings), groups)

    def paired(self, vectors: Tensor, drawn: Drawn) -> Tensor:
        return super().paired(vectors.reshape(-1, self.settings.items, vectors.shape[1]).mean(dim=1), drawn)


class Labels(Sets):
    name = "labels"
