"""A step of the PyTorch engine against a plain loop over the same network and the same sentences.

The plain loop pads each batch to its longest sentence, and trains the table and PyTorch's own layers with
Adam in float32.
"""

import copy
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional

from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import read_corpus
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.harness.timing import count_seconds, take_turns
from gemel import Recipe
from gemel.neural.device import precision_on
from gemel.neural.stage import NeuralStage
from gemel.neural.targets.target import MultiTargetLearner
from gemel.neural.targets.text_context import TextContext
from gemel.neural.text.encoder import TextEncoder
from gemel.neural.text.layers import Gru, Recurrent
from gemel.recipes import Preparation
from gemel.table import TableEncoder
from gemel.table.parameters import TableParameters
from gemel.text.corpus import prepare

NETWORKS = {"lstm": {"bidirectional": True}, "gru": {"bidirectional": True}, "conv": {}, "attention": {}}
CPU, STEPS, ROUNDS = torch.device("cpu"), 4, 5


def plain_loop(encoder, ids, drawn, temperature):
    table = torch.nn.Embedding.from_pretrained(torch.tensor(encoder.table.rows), freeze=False)
    network = copy.deepcopy(encoder.network).train().requires_grad_(True)
    optimiser = torch.optim.Adam([*table.parameters(), *network.parameters()])

    @patch.object(Gru, "read", Recurrent.read)
    def run():
        for examples in drawn:
            spans = examples.spans
            padded = torch.tensor(ids[spans.padded()]).long()
            _, vectors = network(table(padded), torch.ones(padded.shape), torch.tensor(spans.lengths))
            first, second = functional.normalize(vectors).chunk(2)
            functional.cross_entropy(first @ second.T / temperature, torch.arange(len(first))).backward()
            optimiser.step()
            optimiser.zero_grad()

    return run


def encoder_alone(encoder, drawn):
    network = copy.deepcopy(encoder.network).train().requires_grad_(True)
    batches = [
        (torch.tensor(encoder.table.rows[each.ids], requires_grad=True), torch.tensor(each.lengths))
        for examples in drawn
        for each in examples.buckets
    ]

    def run():
        for rows, lengths in batches:
            with precision_on(CPU):
                _, vectors = network(rows, torch.ones(rows.shape[:2]), lengths)
            vectors.sum().backward()

    return run


def take_steps(stage):
    for number in range(STEPS):
        stage.step(number, 0.5)


def measure(name, texts, pool):
    targets = {"sentences": {"positives": "adjacent"}}
    stage = {"encoder": name, "similarity": "cosine", "network": NETWORKS[name], "targets": targets}
    recipe = Recipe(stages=[stage]).resolve()
    (settings,), table = (
        recipe.stages,
        TableEncoder.random(texts.tokeniser, texts.counts, recipe.table, "cosine", 0),
    )
    encoder = TextEncoder.from_table(table, settings, 0)
    learner = MultiTargetLearner(TextContext(encoder, TableParameters(table), texts, settings), {})
    drawn = [learner.draw(np.random.default_rng([0, number])) for number in range(STEPS)]
    runs = (
        partial(take_steps, NeuralStage(learner, settings.network, 0, pool, CPU)),
        plain_loop(encoder, texts.ids, drawn, settings.targets.sentences.temperature),
        encoder_alone(encoder, drawn),
    )
    ours, plain, alone = take_turns(*(partial(count_seconds, run) for run in runs), rounds=ROUNDS + 1)[:, 1:]
    tokens, ratios = sum(len(each.places) for each in drawn), plain / ours
    return [
        name,
        *(f"{round(tokens / median(seconds), -2):,.0f}" for seconds in (ours, plain)),
        f"{median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})",
        f"{median(alone / ours):.0%}",
    ]


def main():
    args = Parser(__doc__).parse()
    print_machine()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ThreadPoolExecutor(1) as pool:
        texts = prepare(
            iter(read_corpus(args.data, "wikipedia-en")), Path(folder), Preparation(), sentences=True
        )
        rows = [measure(name, texts, pool) for name in NETWORKS]
    print_table("Tokens a second", ["", "gemel", "Plain loop", "Times as fast", "Encoder's share"], rows)


if __name__ == "__main__":
    main()
