"""Table 4.2 of the dissertation and table 1 of the PAN 2019 paper, on congress and muchocine.

Each model and each cell is kept in --cache, so a stopped run goes on where it was. All is on one thread.
"""

import hashlib
import time
from functools import cache

import numpy as np
import torch

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.baselines import tfidf
from benchmarks.harness.cache import cached_array, cached_json, cached_model
from benchmarks.harness.data import pos_options, read_corpus, read_labelled
from benchmarks.harness.peers import BERT, MINILM
from benchmarks.harness.tables import print_machine, print_table

FROZEN = {"encoder_pace": 0}
MERGES = ("mean", "mean-var", "minmax", "recurrent")
ARTICLES, TABLE_1_TWEETS = 2000, 32
LEARNED = {"stages.1.similarity": "learned", "scale": 1, "offset": 0}
SIAMESE = {
    "cosine, S": ("dissertation-sentences-cosine", {}),
    "cosine, S+T+M": ("dissertation-stm", {}),
    "cosine, S+T+M+PT": ("dissertation-stm-pos", {}),
    "classifier, S": ("dissertation-sentences-cosine", LEARNED),
    "classifier, S+T+M": ("dissertation-stm", LEARNED),
    "classifier, S+T+M+PT": ("dissertation-stm-pos-learned", {}),
}


class FrozenBert:
    """Its vectors are kept, a hundred texts of like length at a time, since they take minutes."""

    kind, width = "text", 768

    def encode(self, texts, **_):
        order = np.argsort([*map(len, texts)], kind="stable")
        vectors = np.empty((len(texts), self.width), np.float32)
        for rows in np.array_split(order, -(-len(texts) // 100)):
            some = [texts[row] for row in rows]
            path = cache_path(f"BERT {hashlib.sha256(repr(some).encode()).hexdigest()[:16]}.npy")
            vectors[rows] = cached_array(path, lambda some=some: bert().encode(some))
        return vectors


@cache
def read_rows(name):
    return read_labelled(ARGUMENTS.data, name)


def congress(tweets, label=lambda person: person["party"]):
    """Training sets and labels, then test sets and labels, with a random sample of each person's tweets."""
    rng, task = np.random.default_rng(0), []
    for split in ("train", "test"):
        people = [person for person in read_rows("congress") if person["split"] == split]
        sets = [[each["texts"][at] for at in sorted(rng.permutation(100)[:tweets])] for each in people]
        task += [sets, [*map(label, people)]]
    return task


def muchocine():
    splits = (read_rows(f"muchocine-{split}") for split in ("train", "test"))
    return [[row[key] for row in rows] for rows in splits for key in ("text", "label")]


@cache
def read_pile(name):
    if name == "news":
        return read_corpus(ARGUMENTS.data, "news-en")[:ARTICLES]
    return muchocine()[0] if name == "muchocine" else congress(100)[0]


def cache_path(name):
    """Where a result is cached. Work that is still to do is not begun after --minutes."""
    path = ARGUMENTS.cache / name.replace(", ", "-").replace(" ", "-")
    if not path.exists() and time.monotonic() - STARTED > 60 * ARGUMENTS.minutes:
        raise SystemExit(f"Stopped before {name}; run it again to go on.")
    return path


def pretrained(name, texts, recipe, options=None):
    path = cache_path(f"{name} {texts} {ARGUMENTS.pretrain}s")
    return cached_model(path, read_pile(texts), recipe=recipe, options=options, budget=ARGUMENTS.pretrain)


@cache
def siamese(name):
    recipe, options = SIAMESE[name]
    return pretrained(name, "news", recipe, options | pos_options(ARGUMENTS.data, recipe))


@cache
def bert():
    return gemel.load(f"hf:{BERT}")


def frozen_bert():
    return gemel.Model(FrozenBert(), {})


def accuracies(name, model, task, finetune, merge="auto"):
    """For each label column, in per cent: the mean over the seeds. `model` is made only if it is needed."""
    X, y, new, truth = task
    time_given = "frozen" if finetune == FROZEN else finetune

    def measure(seed):
        classifier = gemel.Classifier(model(), merge=merge, finetune=finetune, seed=seed, threads=1)
        right = (classifier.fit(X, y).predict(new) == np.array(truth)).reshape(len(new), -1)
        summary = classifier.tuning_ and classifier.tuning_.summary
        return {"accuracy": (100 * right.mean(axis=0)).tolist(), "run": summary}

    results = []
    for seed in range(ARGUMENTS.seeds):
        path = cache_path(f"{name} {ARGUMENTS.pretrain}s {merge} {time_given} {seed}.json")
        results.append(cached_json(path, measure, seed)["accuracy"])
    return np.mean(results, axis=0).tolist()


def baselines(task):
    """The accuracies of TF-IDF, and of the majority class, for each label column."""
    X, y, new, truth = task
    predict = tfidf(*([row if isinstance(row, str) else " ".join(row) for row in rows] for rows in (X, new)))
    columns = list(zip(*(np.array(each).reshape(len(each), -1).T for each in (y, truth)), strict=True))
    return (
        [100 * np.mean(predict(np.arange(len(X)), known) == true) for known, true in columns],
        [100 * np.mean(true == max(sorted(set(known)), key=list(known).count)) for known, true in columns],
    )


def table_4_2():
    task, seconds, size = congress(ARGUMENTS.tweets), ARGUMENTS.finetune, f"{ARGUMENTS.tweets} tweets"
    models = {"no pretraining": cache(lambda: siamese("cosine, S+T+M").untrained())}
    models |= {name: lambda name=name: siamese(name) for name in SIAMESE}
    models["authors"] = cache(lambda: pretrained("authors", "tweets", "authors"))
    models["MiniLM"] = cache(lambda: gemel.load(f"hf:{MINILM}"))
    rows = {
        name: [accuracies(f"{name} {size}", model, task, seconds, merge)[0] for merge in MERGES]
        for name, model in models.items()
    }
    rows["BERT, frozen"] = [accuracies(f"BERT {size}", frozen_bert, task, FROZEN, each)[0] for each in MERGES]
    if longer := ARGUMENTS.bert:
        rows[f"BERT, {longer} s"] = [
            accuracies(f"BERT {size}", bert, task, longer, each)[0] for each in MERGES
        ]
    rows["authors, linear head"] = accuracies(f"authors {size}", models["authors"], task, None)
    rows["TF-IDF"], rows["majority"] = baselines(task)
    show(f"Table 4.2: party from {size}", MERGES, rows)


def table_1():
    two_heads = congress(
        TABLE_1_TWEETS, lambda person: (person["party"], f"{person['party']} {person['gender']}")
    )
    rows = {}
    for texts, task in (("news", two_heads), ("muchocine", muchocine())):
        whole = cache(lambda texts=texts: pretrained("pan-2019", texts, "pan-2019"))
        models = {
            "not pretrained": lambda whole=whole: whole().untrained(),
            "pretrained embeddings": lambda whole=whole: whole().untrained(keep_table=True),
            "pretrained siamese": whole,
        }
        seconds = 2 * ARGUMENTS.finetune
        found = {name: accuracies(f"{name} {texts}", each, task, seconds) for name, each in models.items()}
        found["TF-IDF"], found["majority"] = baselines(task)
        rows = {name: [*rows.get(name, ()), *each] for name, each in found.items()}
    show("Table 1", ("party", "party and gender", "muchocine"), rows)


def show(title, columns, rows):
    cells = [[name, *(f"{each:.1f}" for each in row), *[""] * len(columns)] for name, row in rows.items()]
    print_table(title, ["", *columns], [row[: len(columns) + 1] for row in cells])


if __name__ == "__main__":
    parser = Parser(__doc__)
    parser.add_argument("--table", choices=["4.2", "1"], action="append")
    parser.add_argument("--pretrain", type=int, default=25, help="seconds for each model")
    parser.add_argument("--finetune", type=int, default=8, help="seconds a cell; twice that in table 1")
    parser.add_argument("--bert", type=int, metavar="SECONDS", help="also fine-tune BERT, so long a cell")
    parser.add_argument("--tweets", type=int, default=4, help="of each person, in table 4.2")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="begin nothing after these")
    ARGUMENTS, STARTED = parser.parse(), time.monotonic()
    torch.set_num_threads(1)
    print_machine()
    for table in ARGUMENTS.table or ("4.2", "1"):
        {"4.2": table_4_2, "1": table_1}[table]()
