"""The recipe audio on spoken digits, with 5 labels a digit and speakers held out.

In each of three folds, two speakers are left out of pretraining and of the labels, and are then scored.
Their takes 0 to 14 served to choose the recipe's settings, so only takes 15 to 49 are scored.
"""

import numpy as np
from scipy.fft import dct

from benchmarks.harness.arguments import Parser
from benchmarks.harness.baselines import probe
from benchmarks.harness.cache import cached_json, pretrain_on_budget
from benchmarks.harness.data import draw_per_class, unpack
from benchmarks.harness.tables import note, print_machine, print_table

FOLDS, DRAWS, LABELS, FIRST_TAKE = 3, 10, 5, 15


def plain_features(spectrograms):
    """From the encoder's own input: log-mel bands, without silence, squeezed to one length."""
    bands = spectrograms[..., 0] / 255
    centred = bands - bands.mean(axis=2, keepdims=True)
    cepstra = dct(centred, axis=1, norm="ortho")[:, :13]
    return {
        "each band's mean and spread": np.hstack([bands.mean(axis=2), bands.std(axis=2)]),
        "spectrogram": bands.reshape(len(bands), -1).astype(np.float32),
        "spectrogram less each band's mean": centred.reshape(len(bands), -1),
        "13 MFCCs less their mean, in 8 stretches": cepstra.reshape(len(bands), 13 * 8, -1).mean(axis=2),
    }


def take(row):
    return int(row["path"].stem.split("_")[2])


def fold(args, rows, number):
    speakers = sorted({row["speaker"] for row in rows})[number::FOLDS]
    train = [row for row in rows if row["speaker"] not in speakers]
    test = [row for row in rows if row["speaker"] in speakers and take(row) >= FIRST_TAKE]
    labels, truth = (np.array([row["label"] for row in part]) for part in (train, test))
    model = pretrain_on_budget(args, f"audio {number}", [row["path"] for row in train])
    chosen = np.concatenate(draw_per_class(labels, LABELS, DRAWS))
    paths = [row["path"] for row in (*(train[each] for each in chosen), *test)]
    features = {"audio": model.encode(paths), "untrained": model.untrained().encode(paths)}
    note(f"fold {number}: {model.history.stages[0].steps} steps in {model.history.seconds:.0f} s")
    features |= plain_features(np.stack([each[0] for each in model.encoder.decode_pieces(paths)]))
    draws = np.split(np.arange(len(chosen)), DRAWS)
    return {
        name: np.mean([probe(each[draw], labels[chosen[draw]], each[len(chosen) :], truth) for draw in draws])
        for name, each in features.items()
    }


def main():
    args = Parser(__doc__, budget=120, threads=1).parse()
    rows = unpack(args, "spoken_digits")
    folds = [cached_json(args.runs / f"digits {n}.json", fold, args, rows, n) for n in range(FOLDS)]
    scores = {name: [each[name] for each in folds] for name in folds[0]}
    table = [
        (name, f"{np.mean(each):.1f}", " ".join(f"{s:.1f}" for s in each)) for name, each in scores.items()
    ]
    print_table(f"{args.budget:g} s of pretraining", ("Features", "Accuracy", "Folds"), table)
    print_machine()


if __name__ == "__main__":
    main()
