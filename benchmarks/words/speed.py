"""How soon the recipe `words` reaches the word-pair score of gensim's skip-gram, on wikipedia-en.

Both learn the same lower-cased words at width 256, on all cores, and are scored on the pairs that both know.
`words` was tuned on every second pair of WordSim353, MEN and SimLex.
"""

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import corpus_path, read_corpus, read_word_lists
from benchmarks.harness.peers import SKIP_GRAM, gensim_scorer, time_gensim
from benchmarks.harness.tables import note, print_machine, print_table
from gemel.evaluation import known_to, score_word_pairs, word_scorer

BUDGETS, SEEDS = (4, 8, 14), range(3)


def main():
    args = Parser(__doc__).parse()
    print_machine()
    peer, seconds = time_gensim("Word2Vec", read_corpus(args.data, "wikipedia-en"), 5, **SKIP_GRAM)
    lists = known_to([gensim_scorer(peer.wv)], read_word_lists(args.data))
    goal = score_word_pairs(gensim_scorer(peer.wv), lists).mean_spearman
    rows = [["gensim skip-gram, 5 passes", f"{seconds:.0f}", "1", f"{goal:.3f}", ""]]
    note(rows[-1])
    corpus = corpus_path(args.data, "wikipedia-en")
    for budget in BUDGETS:
        models = [gemel.pretrain(corpus, recipe="words", budget=budget, seed=seed) for seed in SEEDS]
        scores = [score_word_pairs(word_scorer(model), lists).mean_spearman for model in models]
        spent = np.mean([model.history.seconds for model in models])
        span = f"{min(scores):.3f} to {max(scores):.3f}"
        rows.append(["gemel", f"{spent:.1f}", f"1/{seconds / spent:.0f}", f"{np.mean(scores):.3f}", span])
        note(rows[-1])
    print_table("Word pairs", ["", "Training, s", "Share", "Mean Spearman", "Over three seeds"], rows)


if __name__ == "__main__":
    main()
