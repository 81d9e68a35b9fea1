"""The dissertation's gold set by its protocol (section 4.3.3): each of 20 phrases ranks 100 contexts.

`--encoders` reruns table 4.15. BERT is slow, so every encoder is also scored on a sample of the windows.
"""

import re
import time

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import ndcg_score

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.data import pos_options
from benchmarks.harness.peers import BERT
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.papers.sentences import pretrain_on_news
from benchmarks.reuse.gold import Gold, best_scores, paired
from gemel.reuse.windows import LENGTHS

SAMPLE = {"lengths": (7,), "step": 3}
PAIRS = {"sentences": {"positives": "adjacent", "batch": 16, "span": 15, "shortest": 5, "subspans": True}}


def plain(text):
    return re.findall(r"\w+", text.lower())


def by_windows(gold, score, lengths=LENGTHS, step=1):
    """(phrases, contexts): the score of each context's best window. `score` crosses two lists of texts."""
    windows = [
        [
            " ".join(words[at : at + n])
            for n in lengths
            for at in range(0, max(len(words) - n, 0) + step, step)
        ]
        for words in map(plain, gold.targets.values())
    ]
    phrases = [" ".join(plain(text)) for text in gold.sources.values()]
    scores = score(phrases, [window for context in windows for window in context])
    return np.maximum.reduceat(scores, np.cumsum([0, *map(len, windows[:-1])]), axis=1)


def ndcgs(gold, scores):
    """For each phrase. Ties share their ranks."""
    truth = [[(source, target) in gold.grades for target in gold.targets] for source in gold.sources]
    return [ndcg_score([wanted], [row]) for wanted, row in zip(truth, scores, strict=True)]


def tfidf(phrases, windows):
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True).fit(windows)
    return (vectorizer.transform(phrases) @ vectorizer.transform(windows).T).toarray()


def by_model(model):
    def score(phrases, windows):
        vectors = model.encode(windows)
        return np.stack([model.score(phrase[None], vectors) for phrase in model.encode(phrases)])

    return score


def masked_further(plays, seconds, folder):
    """BERT trained further on its own task of guessing masked words."""
    import torch
    import transformers

    torch.manual_seed(0)
    tokeniser = transformers.AutoTokenizer.from_pretrained(BERT)
    model = transformers.AutoModelForMaskedLM.from_pretrained(BERT).train()
    mask = transformers.DataCollatorForLanguageModeling(tokeniser)
    lines = [line for play in sorted(plays.iterdir()) for line in play.read_text("utf-8").splitlines()]
    lines, random = [line for line in lines if len(line.split()) >= 5], np.random.default_rng(0)
    optimiser, end = torch.optim.AdamW(model.parameters(), 2e-5), time.monotonic() + seconds
    while time.monotonic() < end:
        drawn = random.integers(len(lines), size=16)
        model(**mask([tokeniser(lines[i], truncation=True, max_length=24) for i in drawn])).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    return gemel.load(f"hf:{folder}")


def table_4_15(gold, args):
    plays, pos = args.data / "reuse" / "early-modern-plays", pos_options(args.data, "dissertation-stm-pos")

    def tuned(**settings):
        return gemel.pretrain(plays, budget=args.tuning, threads=1, **settings)

    def over_bert(similarity):
        stage = {"encoder": f"hf:{BERT}", "similarity": similarity, "network": {"frozen": True, "dense": 256}}
        return tuned(recipe=gemel.Recipe(stages=[stage | {"targets": PAIRS, "stop_on_collapse": False}]))

    def with_overlap(model):
        recipe = model.recipe.model_dump(exclude_none=True, by_alias=True)
        targets = recipe["stages"][-1]["targets"]
        pairs = targets.pop("sentences")
        targets["overlap"] = {
            name: pairs[name] for name in pairs.keys() - {"positives", "negatives", "reach"}
        }
        return tuned(start_from=model, recipe=gemel.Recipe(**recipe), options=pos)

    def siamese(ending=""):
        return pretrain_on_news(args, f"dissertation-stm-pos{ending}")

    systems = {
        "BERT": (0.752, lambda: gemel.load(f"hf:{BERT}")),
        "BERT, fine-tuned": (0.712, lambda: masked_further(plays, args.tuning, args.cache / "bert-plays")),
        "BERT, new layer": (0.361, lambda: over_bert("cosine")),
        "BERT, classifier": (0.355, lambda: over_bert("learned")),
        "S+M+T+POS": (0.719, siamese),
        "S+M+T+POS, fine-tuned": (0.744, lambda: tuned(start_from=siamese(), options=pos)),
        "S+M+T+POS, classifier": (0.345, lambda: tuned(start_from=siamese("-learned"), options=pos)),
        "S+M+T+POS, overlap": (0.766, lambda: with_overlap(siamese())),
    }

    def cells(score, whole):
        scores = by_windows(gold, score, **SAMPLE), by_windows(gold, score) if whole else None
        return ["" if each is None else f"{np.mean(ndcgs(gold, each)):.3f}" for each in scores]

    for name, (published, make) in systems.items():
        if re.fullmatch(args.only, name):
            path = args.runs / f"4.15 {name} {args.tuning:g} s.json"
            row = cached_json(path, lambda: cells(by_model(make()), "BERT" not in name))  # noqa: B023
            yield name, published, *row
    yield "Character TF-IDF", "", *cells(tfidf, True)


def main():
    parser = Parser(__doc__, budget=120)
    parser.add_argument("--encoders", action="store_true")
    parser.add_argument("--only", default=".*", help="a pattern for the names of the encoders to run")
    parser.add_argument("--tuning", type=float, default=20, help="seconds to fine-tune each encoder for")
    args = parser.parse()
    print_machine()
    gold = Gold.read(args.data, "shakespeare-wordweb")
    if args.encoders:
        print_table("Table 4.15", ["", "Published", "Sample", "All windows"], list(table_4_15(gold, args)))
        return
    found = best_scores(gold.search(top=len(gold.sources) * len(gold.targets)).matches)
    ours = ndcgs(gold, [[found.get((s, t), -1e9) for t in gold.targets] for s in gold.sources])
    theirs = ndcgs(gold, by_windows(gold, tfidf))
    row = f"{np.mean(ours):.3f}", f"{np.mean(theirs):.3f}", paired(ours, theirs)
    print_table("nDCG", ["gemel", "Character TF-IDF", "Difference"], [row])


if __name__ == "__main__":
    main()
