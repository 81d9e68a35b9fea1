"""Tasks of style: who wrote a tweet, or a passage of a novel. They have the form of the suite's tasks."""

from collections import defaultdict

import numpy as np

from benchmarks.harness.data import Task, read_labelled

AUTHOR_TASKS = ("congress-tweets", "novel-passages", "unseen-novels")
MEMBERS, PASSAGES = 20, 200  # of Congress; of each novelist
PASSAGE_WORDS = 120
TEST_SHARE = 0.3
MARGIN = 0.1  # so much of either end of a book is left out, and with it the preface and the licence


def read_author_task(data, name, seed=0):
    """Return a task whose training rows are its pile. The `seed` picks the texts: tune on those from 100."""
    rng = np.random.default_rng(seed)
    if name == "congress-tweets":
        members = rng.permutation(read_labelled(data, "congress"))[:MEMBERS]
        authors = {each["id"]: _split(list(dict.fromkeys(each["texts"])), rng) for each in members}
    elif name == "novel-passages":
        authors = {author: _split(_sample(books, rng), rng) for author, books in _read_novels(data).items()}
    else:
        authors = {
            author: _split_by_book(books, rng) for author, books in _read_novels(data).items() if books[1:]
        }
    pile, labels = _shuffle({author: train for author, (train, _) in authors.items()}, rng)
    test, truth = _shuffle({author: test for author, (_, test) in authors.items()}, rng)
    return Task(name, pile, labels, test, truth, pile)


def _read_novels(data):
    """Return each author's books, as lists of passages."""
    authors = defaultdict(list)
    for path in sorted((data / "reuse" / "novels").glob("*.txt")):
        words = path.read_text("utf-8").split()
        starts = range(round(MARGIN * len(words)), round((1 - MARGIN) * len(words)), PASSAGE_WORDS)
        authors[path.name.split("-")[0]].append([" ".join(words[at : at + PASSAGE_WORDS]) for at in starts])
    return authors


def _sample(books, rng):
    passages = [passage for book in books for passage in book]
    return [passages[at] for at in rng.permutation(len(passages))[:PASSAGES]]


def _split(texts, rng):
    texts, cut = [texts[at] for at in rng.permutation(len(texts))], round(TEST_SHARE * len(texts))
    return texts[cut:], texts[:cut]


def _split_by_book(books, rng):
    """The test passages are of a book that the pile lacks, so that names and subjects do not help."""
    unseen, *seen = (books[at] for at in rng.permutation(len(books)))
    return _split(_sample(seen, rng), rng)[0], _split(_sample([unseen], rng), rng)[1]


def _shuffle(authors, rng):
    rows = [(text, author) for author, texts in authors.items() for text in texts]
    texts, labels = zip(*(rows[at] for at in rng.permutation(len(rows))), strict=True)
    return list(texts), np.array(labels)
