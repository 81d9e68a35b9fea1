"""Table 4.2 of the dissertation and table 1 of the PAN 2019 paper, on congress and muchocine.

Each model and each cell is kept in --cache, so a stopped run goes on where it was.
"""

import hashlib
import time
from functools import cache, partial

import numpy as np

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


class FrozenEncoder:
    """A slow encoder whose vectors are cached, a hundred texts of like length at a time."""

    def __init__(self, encoder, locate):
        self._encoder, self._locate = encoder, locate

    def __getattr__(self, name):
        return getattr(self._encoder, name)

    def encode(self, texts, **_):
        order = np.argsort([*map(len, texts)], kind="stable")
        vectors = np.empty((len(texts), self.width), np.float32)
        for rows in np.array_split(order, -(-len(texts) // 100)):
            some = [texts[row] for row in rows]
            path = self._locate(f"BERT {hashlib.sha256(repr(some).encode()).hexdigest()[:16]}.npy")
            vectors[rows] = cached_array(path, self._encoder.encode, some)
        return vectors


class Experiment:
    """Pretrains models and scores cells, unless they are cached."""

    def __init__(self, args):
        self.args, self._deadline = args, time.monotonic() + 60 * args.minutes

    def locate(self, name):
        """Return the path of a result in the cache. Work that is still to do is not begun after --minutes."""
        path = self.args.runs / name.replace(", ", "-").replace(" ", "-")
        if not path.exists() and time.monotonic() > self._deadline:
            raise SystemExit(f"Stopped before {name}; run it again to go on.")
        return path

    def pretrain(self, name, pile, recipe, options=()):
        data, budget, threads = read_pile(self.args.data, pile), self.args.budget, self.args.threads
        options = dict(options) | pos_options(self.args.data, recipe)
        folder = self.locate(f"{name} {pile}")
        return cached_model(folder, data, recipe=recipe, options=options, budget=budget, threads=threads)

    def score(self, name, make_model, task, finetune, merge="auto"):
        """Return each label column's accuracy in per cent, as the mean over the seeds."""
        X, y, new, truth = task

        def measure(seed):
            settings = {"merge": merge, "finetune": finetune, "seed": seed, "threads": self.args.threads}
            classifier = gemel.Classifier(make_model(), **settings).fit(X, y)
            right = (classifier.predict(new) == np.array(truth)).reshape(len(new), -1)
            summary = classifier.finetuning_ and classifier.finetuning_.summary
            return {"accuracy": (100 * right.mean(axis=0)).tolist(), "run": summary}

        name = f"{name} {merge} {'frozen' if finetune == FROZEN else finetune}"
        runs = (cached_json(self.locate(f"{name} {n}.json"), measure, n) for n in range(self.args.seeds))
        return np.mean([run["accuracy"] for run in runs], axis=0).tolist()


def read_congress(data, tweets, label=lambda person: person["party"]):
    """Return training sets and labels, then test sets and labels, with a sample of each person's tweets."""
    rng, everyone, task = np.random.default_rng(0), read_labelled(data, "congress"), []
    for split in ("train", "test"):
        people = [person for person in everyone if person["split"] == split]
        sets = [[each["texts"][at] for at in sorted(rng.permutation(100)[:tweets])] for each in people]
        task += [sets, [*map(label, people)]]
    return task


def read_muchocine(data):
    splits = (read_labelled(data, f"muchocine-{split}") for split in ("train", "test"))
    return [[row[key] for row in rows] for rows in splits for key in ("text", "label")]


@cache
def read_pile(data, name):
    if name == "news":
        return read_corpus(data, "news-en")[:ARTICLES]
    return read_muchocine(data)[0] if name == "muchocine" else read_congress(data, 100)[0]


def score_baselines(task):
    """Return the accuracies of TF-IDF, and of the majority class, for each label column."""
    X, y, new, truth = task
    predict = tfidf(*([row if isinstance(row, str) else " ".join(row) for row in rows] for rows in (X, new)))
    columns = list(zip(*(np.array(each).reshape(len(each), -1).T for each in (y, truth)), strict=True))
    return (
        [100 * np.mean(predict(np.arange(len(X)), known) == true) for known, true in columns],
        [100 * np.mean(true == max(sorted(set(known)), key=list(known).count)) for known, true in columns],
    )


def table_4_2(experiment):
    args, size = experiment.args, f"{experiment.args.tweets} tweets"
    task = read_congress(args.data, args.tweets)
    siamese = {name: partial(experiment.pretrain, name, "news", *SIAMESE[name]) for name in SIAMESE}
    authors = partial(experiment.pretrain, "authors", "tweets", "authors")
    bert = cache(lambda: gemel.load(f"hf:{BERT}"))

    def score_merges(name, make_model, finetune=args.finetune):
        return [experiment.score(f"{name} {size}", make_model, task, finetune, each)[0] for each in MERGES]

    def frozen_bert():
        return gemel.Model(FrozenEncoder(bert().encoder, experiment.locate), {})

    models = {
        "no pretraining": lambda: siamese["cosine, S+T+M"]().untrained(),
        **siamese,
        "authors": authors,
        "MiniLM": cache(lambda: gemel.load(f"hf:{MINILM}")),
    }
    rows = {name: score_merges(name, make_model) for name, make_model in models.items()}
    rows["BERT, frozen"] = score_merges("BERT", frozen_bert, FROZEN)
    if args.bert:
        rows[f"BERT, {args.bert} s"] = score_merges("BERT", bert, args.bert)
    rows["authors, linear head"] = experiment.score(f"authors {size}", authors, task, None)
    rows["TF-IDF"], rows["majority"] = score_baselines(task)
    print_scores(f"Table 4.2: party from {size}", MERGES, rows)


def table_1(experiment):
    def two_labels(person):
        return person["party"], f"{person['party']} {person['gender']}"

    data, seconds, rows = experiment.args.data, 2 * experiment.args.finetune, {}
    tasks = {"news": read_congress(data, TABLE_1_TWEETS, two_labels), "muchocine": read_muchocine(data)}
    for pile, task in tasks.items():
        whole = partial(experiment.pretrain, "pan-2019", pile, "pan-2019")
        models = {
            "not pretrained": lambda whole=whole: whole().untrained(),
            "pretrained embeddings": lambda whole=whole: whole().untrained(keep_table=True),
            "pretrained siamese": whole,
        }
        found = {name: experiment.score(f"{name} {pile}", m, task, seconds) for name, m in models.items()}
        found["TF-IDF"], found["majority"] = score_baselines(task)
        rows = {name: [*rows.get(name, ()), *each] for name, each in found.items()}
    print_scores("Table 1", ("party", "party and gender", "muchocine"), rows)


def print_scores(title, columns, rows):
    cells = [[name, *(f"{each:.1f}" for each in row), *[""] * len(columns)] for name, row in rows.items()]
    print_table(title, ["", *columns], [row[: len(columns) + 1] for row in cells])


def main():
    parser, tables = Parser(__doc__, budget=25, threads=1), {"4.2": table_4_2, "1": table_1}
    parser.add_argument("--table", choices=tables, action="append")
    parser.add_argument("--finetune", type=float, default=8, help="seconds a cell; twice that in table 1")
    parser.add_argument("--bert", type=int, metavar="SECONDS", help="also fine-tune BERT, so long a cell")
    parser.add_argument("--tweets", type=int, default=4, help="of each person, in table 4.2")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="begin nothing after these")
    args = parser.parse()
    print_machine()
    experiment = Experiment(args)
    for table in args.table or tables:
        tables[table](experiment)


if __name__ == "__main__":
    main()
