"""The recipe audio on spoken digits, with 5 labels a digit and speakers held out.

In each of three folds, two speakers are left out of pretraining and of the labels, and are then scored.
Their takes 0 to 14 served to choose the recipe's settings, so only takes 15 to 49 are scored.
"""

import numpy as np
import setting
from media_setting import cached, drawn, flat, parser, pretrained, probe, started, unpacked

FOLDS, DRAWS, LABELS, FIRST_TAKE = 3, 10, 5, 15


def plain_features(spectrograms):
    """From the encoder's own input: log-mel bands, without silence, squeezed to one length."""
    from scipy.fft import dct

    bands = spectrograms[..., 0] / 255
    centred = bands - bands.mean(axis=2, keepdims=True)
    cepstra = dct(centred, axis=1, norm="ortho")[:, :13]
    return {
        "each band's mean and spread": np.hstack([bands.mean(axis=2), bands.std(axis=2)]),
        "spectrogram": flat(spectrograms),
        "spectrogram less each band's mean": centred.reshape(len(bands), -1),
        "13 MFCCs less their mean, in 8 stretches": cepstra.reshape(len(bands), 13 * 8, -1).mean(axis=2),
    }


def fold(arguments, rows, number):
    speakers = sorted({row["speaker"] for row in rows})[number::FOLDS]
    train = [row for row in rows if row["speaker"] not in speakers]
    test = [
        row
        for row in rows
        if row["speaker"] in speakers and int(row["path"].stem.split("_")[2]) >= FIRST_TAKE
    ]
    labels, truth = (np.array([row["label"] for row in part]) for part in (train, test))
    model = pretrained(arguments, f"audio {number}", [row["path"] for row in train])
    chosen = np.concatenate([drawn(labels, LABELS, seed) for seed in range(DRAWS)])
    paths = [row["path"] for row in (*(train[each] for each in chosen), *test)]
    features = {"audio": model.encode(paths), "untrained": model.untrained().encode(paths)}
    setting.note(f"fold {number}: {model.history.stages[0].steps} steps in {model.history.seconds:.0f} s")
    features |= plain_features(np.stack([each[0] for each in model.encoder.pieces_of(paths)]))
    draws = np.split(np.arange(len(chosen)), DRAWS)
    return {
        name: np.mean([probe(each[draw], labels[chosen[draw]], each[len(chosen) :], truth) for draw in draws])
        for name, each in features.items()
    }


def main():
    arguments = started(parser(__doc__, budget=120))
    rows = unpacked(arguments, "spoken_digits")
    folds = [cached(arguments, f"digits {n}", lambda n=n: fold(arguments, rows, n)) for n in range(FOLDS)]
    table = [
        (
            name,
            f"{np.mean([each[name] for each in folds]):.1f}",
            " ".join(f"{each[name]:.1f}" for each in folds),
        )
        for name in folds[0]
    ]
    setting.print_table(f"{arguments.budget:g} s of pretraining", ("Features", "Accuracy", "Folds"), table)
    setting.print_machine()


if __name__ == "__main__":
    main()
