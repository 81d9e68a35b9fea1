"""Distillation: a published model's vectors as one more target, for texts and images."""

from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gemel.neural.targets.media_context import MediaContext, draw_distinct
from gemel.neural.targets.target import Context, Drawn, Target
from gemel.neural.targets.text_context import TextContext
from gemel.neural.text.spans import Spans
from gemel.recipes import targets
from gemel.text.tokeniser import tokenise_whole
from gemel.vectors.encoder import Ints
from gemel.vectors.teacher import TeacherVectors

# An image's crops, and the size at which they are shown: larger than in pairs, to hold what the teacher saw.
CROP = (0.6, 0.95, 0.75)


class Teacher(Target):
    """A linear head predicts the teacher's vector of a passage, or of the image that a view is of."""

    def __init__(self, context: Context, settings: targets.Teacher) -> None:
        super().__init__(context, settings)
        self.sample = cast(TeacherVectors, context.teacher)
        # Slow features are fitted only after training, so the head reads the last block in their place.
        self.reads_block = isinstance(context, MediaContext) and context.network.slow is not None
        width = context.network.backbone.top if self.reads_block else context.network.trained_width
        self.head = nn.Linear(width, self.sample.vectors.shape[1])
        if isinstance(context, TextContext):
            self.tokens = tokenise_whole(context.corpus.tokeniser, self.sample.items).drop_unknown()

    def draw(self, rng: np.random.Generator) -> Drawn | None:
        """The passages are no spans of the corpus, so they have no part in the shared pass."""
        if isinstance(self.context, TextContext):
            return None
        chosen = draw_distinct(rng, len(self.sample.items), self.settings.batch)
        return Drawn(np.array([self.sample.items[number] for number in chosen]), chosen)

    def forward(self, batch: Any) -> Tensor | None:
        if isinstance(self.context, TextContext):
            spans = Spans(self.tokens.offsets[:-1], np.diff(self.tokens.offsets))
            chosen = draw_distinct(batch.rng, len(spans), self.settings.batch)
            vectors = self.context.read(self.tokens.ids, spans[chosen].crop(batch.rng, self.settings))
            return self._distance(self.head(vectors), chosen)
        context = cast(MediaContext, self.context)
        if self.reads_block:
            predicted = context.vectors(context.augment(batch.pixels, *CROP), self.head)
        else:
            predicted = self.head(context.embed(batch, None))
        return self._distance(predicted, batch.groups.cpu().numpy())

    def _distance(self, predicted: Tensor, chosen: Ints) -> Tensor:
        wanted = torch.as_tensor(self.sample.vectors[chosen], device=predicted.device)
        return 1 - functional.cosine_similarity(predicted.float(), wanted).mean()
