"""A published table of static token vectors: model2vec's, a StaticEmbedding, or gemel's own export."""

import json

import numpy as np
from tokenizers import Tokenizer

from gemel.neural.hub import Repository
from gemel.recipes.settings import TableSettings
from gemel.table.encoder import TableEncoder
from gemel.table.imported import UNCHANGED
from gemel.text.tokeniser import tokenise, tokenise_whole

SAMPLE = "The cat sat on a mat, and the dog did not."


def download(name: str) -> TableEncoder:
    """Return `hf:NAME` as a table whose vector for a text is the plain mean of its tokens' rows."""
    repository = Repository(name)
    with repository.opening():
        folder = _check_plain(repository)
        tokeniser = Tokenizer.from_str(repository.file("tokenizer.json", folder).read_text("utf-8"))
        tokeniser.no_padding()
        tokeniser.no_truncation()
        if not np.array_equal(tokenise(tokeniser, [SAMPLE]).ids, tokenise_whole(tokeniser, [SAMPLE]).ids):
            raise repository.refusal("its tokens hold the spaces between words, and a table reads each alone")
        rows = _read_rows(repository, folder, tokeniser)
    count, width = rows.shape
    settings = TableSettings.model_validate({"width": width, **UNCHANGED})
    counts, weights = np.ones(count, np.int64), np.asarray(rows.any(axis=1), np.float32)
    centre = np.zeros(width, np.float32)
    return TableEncoder(tokeniser, settings, "cosine", rows, counts, weights, centre, (), rows[:0])


def _check_plain(repository: Repository) -> str:
    """Refuse what a table cannot express, and return the folder of the model's files."""
    if repository.option:
        raise repository.refusal("a static table has only one pooling", f"leave out #{repository.option}")
    (_, folder), *others = repository.modules() or [("StaticEmbedding", "")]
    if extra := [module for module, _ in others if module != "Normalize"]:
        raise repository.refusal(f"gemel cannot run its module {extra[0]} after a static table")
    settings = repository.read_json("config_sentence_transformers.json")
    if settings.get("prompts", {}).get(settings.get("default_prompt_name")):
        raise repository.refusal("gemel cannot give a static table a prompt")
    return folder


def _read_rows(repository: Repository, folder: str, tokeniser: Tokenizer) -> np.typing.NDArray[np.float32]:
    """Return each token's vector, shape (tokens, width)."""
    tensors = repository.read_tensors(folder)
    if "embeddings" not in tensors:
        rows = tensors["embedding.weight"].float()
    else:  # model2vec lets tokens share rows, weighs them, and leaves the unknown one out
        rows = tensors["embeddings"].float()
        if "mapping" in tensors:
            rows = rows[tensors["mapping"].long()]
        if "weights" in tensors:
            rows = rows * tensors["weights"].float()[:, None]
        if (unknown := _unknown_id(tokeniser)) is not None:
            rows[unknown] = 0
    if len(rows) < (count := tokeniser.get_vocab_size()):
        raise repository.refusal(f"it has {len(rows)} vectors for {count} tokens", "use a whole copy")
    width = repository.read_json("config_sentence_transformers.json").get("truncate_dim")
    return rows[:count, :width].contiguous().numpy()


def _unknown_id(tokeniser: Tokenizer) -> int | None:
    model = json.loads(tokeniser.to_str())["model"]
    number: int | None = (
        tokeniser.token_to_id(name) if (name := model.get("unk_token")) else model.get("unk_id")
    )
    return number
