"""Vectors of the published MiniLM models, computed once and kept, since they take many minutes."""

import hashlib
from pathlib import Path

import numpy as np
from kept import kept_array

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def published_vectors(name: str, texts: list[str], cache: Path) -> np.ndarray:
    """Unit vectors of `texts` by the model `name`, from `cache` where they were computed before."""
    digest = hashlib.sha256("\0".join([name, *texts]).encode()).hexdigest()[:20]

    def compute():
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(name, device="cpu").encode(texts, normalize_embeddings=True)

    return kept_array(cache / f"{digest}.npy", compute)
