"""The default settings that suit each similarity and loss, for a recipe that leaves them open.

They were measured on English Wikipedia, so that changing the similarity or the loss takes one option.
"""

from typing import Any

_TABLE: dict[str, dict[str, Any]] = {
    "dot": {"activation": "none", "spread": 0.03},
    "cosine": {"activation": "none", "spread": 0.06},
    "euclidean": {"activation": "sigmoid", "spread": 0.25},
    "jaccard": {"activation": "sigmoid", "spread": 0.25},
    "weighted-jaccard": {"activation": "sigmoid", "spread": 0.25},
}

_PLAIN = {"scale": 1.0, "offset": 0.0, "margin": 0.0, "negatives": 1.0, "shared": 16}
_WORDS: dict[tuple[str, str], dict[str, float]] = {
    ("dot", "logistic"): {"rate": 0.1, "offset": 2, "negatives": 10, "shared": 32},
    ("dot", "pair"): {"rate": 0.05, "negatives": 3},
    ("dot", "triplet"): {"rate": 0.13, "margin": 1},
    ("cosine", "logistic"): {"rate": 0.15, "scale": 10, "offset": 3, "negatives": 10},
    ("cosine", "pair"): {"rate": 0.1, "negatives": 5},
    ("cosine", "triplet"): {"rate": 0.15, "margin": 0.3},
    ("euclidean", "logistic"): {"rate": 0.7, "scale": 30, "offset": 24, "negatives": 10},
    ("euclidean", "pair"): {"rate": 1},
    ("euclidean", "triplet"): {"rate": 0.7, "margin": 0.03},
    ("jaccard", "logistic"): {"rate": 1, "scale": 20, "offset": 12, "negatives": 10},
    ("jaccard", "pair"): {"rate": 1, "negatives": 5},
    ("jaccard", "triplet"): {"rate": 1, "margin": 0.08},
    ("weighted-jaccard", "logistic"): {"rate": 1, "scale": 20, "offset": 12, "negatives": 10},
    ("weighted-jaccard", "pair"): {"rate": 1},
    ("weighted-jaccard", "triplet"): {"rate": 0.7, "margin": 0.08},
}


def default_table(similarity: str) -> dict[str, Any]:
    return _TABLE[similarity]


def default_network(encoder: str, similarity: str, frozen: bool) -> dict[str, Any]:
    bounded = similarity in ("euclidean", "jaccard", "weighted-jaccard") and encoder != "table"
    defaults = {"activation": "sigmoid" if bounded else "none", "rate": 2e-3}
    if encoder.startswith("hf:"):  # its output stays open for the model's own pooling
        return defaults if frozen else defaults | {"rate": 2e-5}
    if encoder == "resnet":
        return defaults
    return defaults | {"output": "mean" if encoder == "table" else "max"}


def default_words(similarity: str, loss: str, negative_pairs: str) -> dict[str, Any]:
    # Moving a random word by the pushes of a whole block only shakes it. But two random words have
    # no other partner to move, and a triplet diverges if it is pulled on one side only.
    move_negatives = loss == "triplet" or negative_pairs == "random"
    return {**_PLAIN, **_WORDS[similarity, loss], "move_negatives": move_negatives}
