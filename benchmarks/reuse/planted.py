"""The 100 contexts of shakespeare-wordweb, planted in the novels and searched for with all of Shakespeare.

A context is found if one of its book's 100 best matches joins it to its own phrase in Shakespeare.
`--encoders` runs the dissertation's pipeline: whole with gemel's table, and on a sample with each encoder of
its table 4.10.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import cycle

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.peers import BERT
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.papers.sentences import pretrain_on_news
from benchmarks.reuse.gold import Gold, paired
from gemel.evaluation.reuse import average_precision
from gemel.reuse.books import read_books
from gemel.reuse.candidates import Candidate
from gemel.reuse.tokens import TokenisedBooks
from gemel.reuse.windows import Windows, count_windows, filter_quotable, pair_windows

BEST = 100
FOLGER_READINGS = {"Hieronimo": "Jeronimy", "method in it": "method in 't", "we will not": "we'll not"}
ENCODERS = {
    "S": "sentences-cosine",
    "S+T": "st",
    "S+T+M": "stm",
    "S+T+M+POS": "stm-pos",
    "S+T+M+POS, learned": "stm-pos-learned",
    "SkipThought": "skipthought",
    "QuickThought": "quickthought",
    "BERT": None,
}
OTHER_WINDOWS = 2500  # in the sample, drawn from all that pass the filter


@dataclass(frozen=True)
class Plant:
    sources: list[range]  # of words, wherever Shakespeare has the phrase
    target: range

    def joined_by(self, find):
        return overlap(find.target, self.target) and any(overlap(find.source, each) for each in self.sources)


def overlap(one, other):
    return one.start < other.stop and other.start < one.stop


def plant(gold, novels, folder):
    """The contexts go to the books in turn, each as a paragraph at a random place."""
    random, contexts = np.random.default_rng(0), defaultdict(list)
    for novel, context in zip(cycle(sorted(novels.iterdir())), gold.targets.values()):
        contexts[novel].append(context)
    folder.mkdir(parents=True, exist_ok=True)
    for novel, own in contexts.items():
        paragraphs = novel.read_text("utf-8").split("\n\n")
        for context in own:
            paragraphs.insert(int(random.uniform(0.1, 0.8) * len(paragraphs)), context)
        (folder / novel.name).write_text("\n\n".join(paragraphs), "utf-8")
    return folder


def find_span(words, book, start, end):
    first, stop = words.book_edges[book : book + 2]
    return range(*(first + np.searchsorted(words.starts[first:stop], [start, end])))


def find_plants(words, gold):
    def places(pattern, books):
        found = ((book, each) for book in books for each in pattern.finditer(words.books[book].text))
        return [find_span(words, book, *each.span()) for book, each in found]

    sources = {}
    for name, phrase in gold.sources.items():
        for old, new in FOLGER_READINGS.items():
            phrase = phrase.replace(old, new)
        pattern = re.compile(r"\W+".join(re.findall(r"\w+", phrase)), re.IGNORECASE)
        sources[name] = places(pattern, range(words.source_books))
        assert sources[name], phrase
    novels = range(words.source_books, len(words.books))
    return [
        Plant(sources[s], places(re.compile(re.escape(gold.targets[t])), novels)[0]) for s, t in gold.grades
    ]


def as_finds(words, matches):
    numbers = {book.file: number for number, book in enumerate(words.books)}
    sides = (
        [find_span(words, numbers[p.file], p.start, p.end) for p in (m.source, m.target)] for m in matches
    )
    return [Candidate(0, source, target, ()) for source, target in sides]


def exact_runs(words, length=5):
    """Shared runs of five words or more, in gemel's spelling: the longest first, then the rarest."""
    forms, places = words.forms.tolist(), defaultdict(list)
    rarity = -np.log(np.bincount(words.forms) / len(words))[words.forms]
    for at in range(words.source_words - length):
        places[tuple(forms[at : at + length])].append(at)
    finds = []
    for target in range(words.source_words, len(words) - length):
        for source in places.get(tuple(forms[target : target + length]), ()):
            if forms[source - 1] != forms[target - 1]:
                size = length
                while target + size < len(forms) and forms[source + size] == forms[target + size]:
                    size += 1
                spans = range(source, source + size), range(target, target + size)
                finds.append(Candidate(rarity[target : target + size].sum(), *spans, ()))
    return sorted(finds, key=lambda find: (-len(find.target), -find.score))


def hits(words, plants, finds):
    seen, best = Counter(), []
    for find, book in zip(finds, words.book_at([find.target.start for find in finds]), strict=True):
        seen[book] += 1
        best += [find] * (seen[book] <= BEST)
    return [any(map(each.joined_by, best)) for each in plants]


def encoder_tables(words, plants, model, args):
    windows = Windows.from_words(words)
    path = args.cache / "quote-worthy.npz"
    if not path.exists():
        np.savez(path, **{str(length): starts for length, starts in filter_quotable(windows, 0).items()})
    worthy = {int(length): starts for length, starts in np.load(path).items()}
    print_table("Tables 4.8 and 4.11", ["", "Count"], count_windows(windows, worthy).items())

    near = np.zeros(len(words), bool)
    for each in plants:
        for span in (each.target, *(range(source.start - 4, source.stop) for source in each.sources)):
            near[span.start : span.stop] = True
    share, random = OTHER_WINDOWS / sum(map(len, worthy.values())), np.random.default_rng(0)
    sample = {n: starts[near[starts] | (random.random(len(starts)) < share)] for n, starts in worthy.items()}

    def cells(model):
        """With no cut at 0.8, since each encoder has a scale of its own."""
        finds, left, gains = pair_windows(windows, sample, model, least=-1)[:2000], list(plants), []
        for find in finds:
            gains.append(any(each.joined_by(find) for each in left))
            left = [each for each in left if not each.joined_by(find)]
        precision = average_precision(gains, len(plants))
        return int(sum(gains[:BEST])), len(plants) - len(left), f"{precision:.3f}"

    def row(name, recipe):
        def measure():
            return cells(
                pretrain_on_news(args, f"dissertation-{recipe}") if recipe else gemel.load(f"hf:{BERT}")
            )

        return name, *cached_json(args.runs / f"4.10 {name}.json", measure)

    rows = [("`quotations`", *cached_json(args.cache / "4.10 quotations.json", cells, model))]
    rows += [row(name, recipe) for name, recipe in ENCODERS.items() if re.fullmatch(args.only, name)]
    title = f"Table 4.10, on {sum(map(len, sample.values())):,} windows"
    print_table(title, ["Encoder", "In the best 100", "In the best 2,000", "Average precision"], rows)
    whole = cached_json(
        args.cache / "4.10 whole.json",
        lambda: sum(hits(words, plants, pair_windows(windows, worthy, model))),
    )
    print_table("The dissertation's pipeline", ["Encoder", "Found of 100"], [["`quotations`", whole]])


def main():
    parser = Parser(__doc__, budget=120)
    parser.add_argument("--encoders", action="store_true")
    parser.add_argument("--only", default=".*", help="a pattern for the names of the encoders to run")
    args = parser.parse()
    print_machine()
    gold, plays = Gold.read(args.data, "shakespeare-wordweb"), args.data / "reuse" / "shakespeare"
    novels = plant(gold, args.data / "reuse" / "novels", args.cache / "planted")
    words, saved = (
        TokenisedBooks.from_books(read_books(plays), read_books(novels)),
        args.cache / "planted-model",
    )
    plants = find_plants(words, gold)
    if args.encoders and saved.exists():
        encoder_tables(words, plants, gemel.load(saved), args)
        return
    found = gemel.find_reuse(plays, novels, model=saved if saved.exists() else None, threads=1)
    found.model.save(saved)
    ours, theirs = (hits(words, plants, each) for each in (as_finds(words, found.matches), exact_runs(words)))
    row = sum(ours), sum(theirs), paired(ours, theirs)
    print_table("Found of 100", ["gemel", "Exact 5-grams", "Difference"], [row])
    if args.encoders:
        encoder_tables(words, plants, found.model, args)


if __name__ == "__main__":
    main()
