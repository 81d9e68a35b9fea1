"""What a pile of nearly one class does to self-training: macro-F1 from 8 labels a class.

The model is pretrained on the whole pile. The classifier gets none of it, or the texts of its largest class.
"""

from string import ascii_lowercase

import numpy as np
from sklearn.metrics import f1_score

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import Task
from benchmarks.harness.suite import draw_balanced, load_suite_task
from benchmarks.harness.tables import format_percent, print_machine, print_table

TASKS = ("sms-spam", "phrasebank", "amazon-cf", "airline-complaints", "chnsenticorp")
SEEDS = range(3)
PILES = {"no pile": None, "the largest class alone": 0, "with 3% of the others": 0.03}


def invent_task(topics=3, words=60, length=10, on_topic=0.5):
    """Return a task of made-up words with its model. A word that is not on its text's topic is from any."""
    rng = np.random.default_rng(0)
    names = np.array(["".join(each) for each in rng.choice(list(ascii_lowercase), (topics * words, 6))])

    def draw(count):
        labels, shape = np.arange(count) % topics, (count, length)
        own = np.where(rng.random(shape) < on_topic, labels[:, None], rng.integers(topics, size=shape))
        return [" ".join(row) for row in names[own * words + rng.integers(words, size=shape)]], labels

    train, labels = draw(900)
    return Task("made up", train, labels, *draw(900), train), gemel.pretrain(train, threads=1)


def thin_pile(task, others):
    """Return the texts of the largest class, and so many of the rest that they have the share `others`."""
    classes, counts = np.unique(task.labels, return_counts=True)
    is_largest = task.labels == classes[counts.argmax()]
    rest = np.flatnonzero(~is_largest)[: round(counts.max() * others / (1 - others))]
    return task.take([*np.flatnonzero(is_largest), *rest])[0]


def score(task, model, others, seed):
    classifier = gemel.Classifier(
        model, unlabelled=None if others is None else thin_pile(task, others), threads=1
    )
    predicted = classifier.fit(*task.take(draw_balanced(task, seed))).predict(task.test)
    return f1_score(task.truth, predicted, average="macro")


def score_piles(task, model):
    """Return macro-F1, of shape (PILES, SEEDS)."""
    return [[score(task, model, others, seed) for seed in SEEDS] for others in PILES.values()]


def main():
    args = Parser(__doc__).parse()
    print_machine()
    scores = {name: score_piles(*load_suite_task(args.data, name, args.cache)) for name in TASKS}
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    scores["made-up texts"] = score_piles(*invent_task())
    print_table(
        "Macro-F1", ["", *PILES], [[name, *map(format_percent, each)] for name, each in scores.items()]
    )


if __name__ == "__main__":
    main()
