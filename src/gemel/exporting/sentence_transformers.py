"""One folder that sentence-transformers and model2vec both open, with no code of ours.

Both take the plain mean of a text's rows and normalise it, so weights and centre are folded into the rows.
"""

import json
from pathlib import Path

from safetensors.numpy import save

from gemel.errors import GemelError
from gemel.model import Model
from gemel.storage.atomic import atomic_folder

# By their older names, which every version of sentence-transformers knows.
MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]


def write(model: Model, out: Path, force: bool) -> None:
    encoder = model.table
    if encoder is None or encoder is not model.encoder:
        raise _refusal("is written for a plain table, which this model is not", "export as onnx")
    if encoder.settings.bits:
        raise _refusal("cannot round a text's vector to bits", "train with the similarity cosine")
    if encoder.similarity != "cosine":
        raise _refusal(
            f"scores by cosine, but this model by {encoder.similarity}",
            "export as word2vec, or train with the similarity cosine",
        )
    if encoder.spells_unknown_words:
        raise _refusal(
            "cannot spell unknown words from their n-grams, as this model does",
            "export as word2vec, or train with --option ngrams=false",
        )
    documents = {
        "modules.json": MODULES,
        # Without the null, model2vec would cut texts at 512 tokens.
        "config.json": {"model_type": "model2vec", "normalize": True, "max_length": None},
        "config_sentence_transformers.json": {"prompts": {}, "similarity_fn_name": "cosine"},
    }
    with atomic_folder(out, force=force) as draft:
        for name, document in documents.items():
            (draft / name).write_text(json.dumps(document, indent=1))
        (draft / "tokenizer.json").write_bytes(encoder.tokeniser.to_str().encode())
        (draft / "model.safetensors").write_bytes(save({"embeddings": encoder.folded}))


def _refusal(reason: str, remedy: str) -> GemelError:
    return GemelError(f"The sentence-transformers format {reason}; {remedy}.")
