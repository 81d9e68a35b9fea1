"""How soon the recipe `words` reaches the word-pair score of gensim's skip-gram, on wikipedia-en.

    python benchmarks/word_speed.py --data DIR

Both learn the same lower-cased words at width 256, on all cores, and are scored on the pairs that both know.
"""

import tempfile
from pathlib import Path

import numpy as np
from prepared import Prepared
from setting import corpus, note, parser, print_machine, print_table
from word_peers import PairLists, gensim_scorer, train_gensim, write_lines

from gemel.evaluation import word_scorer

BUDGETS, SEEDS = (4, 8, 14), range(3)


def main():
    given = parser(__doc__).parse_args()
    print_machine()
    texts = corpus(given.data, "wikipedia-en")
    with tempfile.TemporaryDirectory() as folder:
        lines = write_lines(texts, Path(folder, "lines.txt"))
        vectors, seconds = train_gensim(lines, passes=5)
    lists = PairLists(given.data).known_to(gensim_scorer(vectors))
    goal = lists.mean(gensim_scorer(vectors))
    rows = [["gensim skip-gram, 5 passes", f"{seconds:.0f}", "1", f"{goal:.3f}", ""]]
    note(rows[-1])
    prepared = Prepared(texts, "words")
    for budget in BUDGETS:
        models = [prepared.train("words", budget, seed=seed) for seed in SEEDS]
        scores = [lists.mean(word_scorer(model)) for model in models]
        spent = np.mean([model.history.seconds for model in models])
        span = f"{min(scores):.3f} to {max(scores):.3f}"
        rows.append(["gemel", f"{spent:.1f}", f"1/{seconds / spent:.0f}", f"{np.mean(scores):.3f}", span])
        note(rows[-1])
    print_table("Word pairs", ["", "Training, s", "Share", "Mean Spearman", "Over three seeds"], rows)


if __name__ == "__main__":
    main()
