"""The papers' text encoders, pretrained on news by steps, so that the machine's load changes nothing."""

import time
from dataclasses import dataclass, field

import gemel
from benchmarks.harness.cache import cached_json
from benchmarks.harness.data import corpus_path, pos_options

WORD_STEPS = 200  # three times as many gave no better word vectors
BOTH_WAYS = {"bidirectional": True, "reverse": False, "output": "sum"}
LEARNED = {"stages.1.similarity": "learned", "scale": 1, "offset": 0}


@dataclass(frozen=True)
class Pretraining:
    """A recipe of two stages. Those that share `words` start from the same word vectors."""

    name: str
    recipe: str
    options: dict = field(default_factory=dict)
    words: str = "dissertation-st"

    def model(self, args, seed, steps):
        """Return the model after `steps` of the second stage. After none, its layers are random."""
        return gemel.load(self._train(args, seed, steps)[0])

    def seconds(self, args, seed, steps):
        """Return the processor time of the second stage."""
        return self._train(args, seed, steps)[1]

    def _train(self, args, seed, steps):
        def train_words():
            recipe = gemel.Recipe.load(self.words).with_options({"width": args.width})
            return _train_stage(args, recipe, 0, words, seed=seed, steps=WORD_STEPS)

        def train_layers():
            cached_json(words.with_suffix(".json"), train_words)
            options = {"width": args.width} | self.options | pos_options(args.data, self.recipe)
            recipe = gemel.Recipe.load(self.recipe).with_options(options)
            return _train_stage(args, recipe, 1, layers, seed=seed, steps=steps, start_from=words)

        folder = args.cache / f"news-width-{args.width}"
        words, layers = folder / f"words of {self.words} {seed}", folder / f"{self.name} {steps} {seed}"
        return layers, cached_json(layers.with_suffix(".json"), train_layers)


def _train_stage(args, recipe, number, folder, **settings):
    """Save a model of that stage alone, and return the processor time from its first step to its last."""

    def clock(progress):
        if progress.step:
            times.append(time.process_time())

    times, stage = [], recipe.model_copy(update={"stages": recipe.stages[number : number + 1]})
    corpus = corpus_path(args.data, "news-en")
    gemel.pretrain(corpus, recipe=stage, threads=1, progress=clock, **settings).save(folder)
    return times[-1] - times[0] if times else 0


DISSERTATION = {
    each.name: each
    for each in (
        Pretraining("S", "dissertation-sentences-cosine", BOTH_WAYS),
        Pretraining("S+T", "dissertation-st"),
        Pretraining("S+T+M", "dissertation-stm"),
        Pretraining("S, last state", "dissertation-sentences-cosine"),
        Pretraining("S+T+M+PT", "dissertation-stm-pos"),
        Pretraining("learned, S", "dissertation-sentences-cosine", BOTH_WAYS | LEARNED),
        Pretraining("learned, S+T+M", "dissertation-stm", LEARNED),
        Pretraining("learned, S+T+M+PT", "dissertation-stm-pos-learned"),
    )
}
PAN = Pretraining("PAN", "pan-2019", words="pan-2019")
