"""A published transformer as the layers of an encoder. Only `download` reaches the network."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, normalizers
from torch import Tensor

from gemel.errors import GemelError, needing
from gemel.neural.device import seeded
from gemel.neural.text.layers import Layers, last_state, real_tokens
from gemel.recipes.stages import PUBLISHED, Network, Output

with needing("hub"):
    import transformers

LONGEST = 512
POOLING: dict[str, Output] = {"cls": "first", "mean": "mean", "max": "max", "lasttoken": "last"}


class Transformer(Layers):
    def __init__(self, model: Any, longest: int) -> None:
        super().__init__(model.config.hidden_size, Network())
        self.model, self.longest = model, longest

    def embed(self, ids: Tensor) -> Tensor:
        rows: Tensor = self.model.get_input_embeddings()(ids)
        return rows

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.model(inputs_embeds=rows, attention_mask=real_tokens(rows, lengths)).last_hidden_state
        return outputs, last_state(outputs, lengths)

    def description(self) -> str:
        config = json.loads(self.model.config.to_json_string(use_diff=False)) | {"_name_or_path": ""}
        return json.dumps({"config": config, "longest": self.longest})

    @staticmethod
    def described(description: str) -> "Transformer":
        """With random weights."""
        saved = json.loads(description)
        with quietly():
            model = from_config(saved["config"])
        return Transformer(model, saved["longest"])


def from_config(config: dict[str, Any]) -> Any:
    """A model with random weights, from transformers' own code: a saved file cannot make it fetch any."""
    plain = {name: value for name, value in config.items() if not name.endswith("_implementation")}
    return transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(**plain), trust_remote_code=False
    )


def download(name: str) -> tuple[Transformer, Tokenizer, Output]:
    """`hf:NAME` on the hub or in a folder, with its own pooling unless `#first` or `#mean` follows."""
    place, _, pooling = name.removeprefix(PUBLISHED).partition("#")
    if pooling not in ("", "first", "mean"):
        raise GemelError(f"{name} names no pooling; end it with #mean or #first, or with neither.")
    with opening(name), seeded(0):
        safely = {"trust_remote_code": False}
        model = transformers.AutoModel.from_pretrained(place, use_safetensors=True, dtype="float32", **safely)
        wrapper = transformers.AutoTokenizer.from_pretrained(place, **safely)
        own, settings = _sentence_settings(place)
    if model.config.is_encoder_decoder or not hasattr(wrapper, "backend_tokenizer"):
        raise GemelError(f"{name} is no text encoder; choose one such as hf:google-bert/bert-base-uncased.")
    tokeniser = Tokenizer.from_str(wrapper.backend_tokenizer.to_str())
    tokeniser.no_padding()
    tokeniser.no_truncation()
    if settings.get("do_lower_case"):
        tokeniser.normalizer = normalizers.Sequence(
            [normalizers.Lowercase(), *filter(None, [tokeniser.normalizer])]
        )
    longest = settings.get("max_seq_length") or LONGEST
    limit = min(longest, wrapper.model_max_length, getattr(model.config, "max_position_embeddings", LONGEST))
    return Transformer(model, limit), tokeniser, "first" if pooling == "first" else "mean" if pooling else own


def _sentence_settings(place: str) -> tuple[Output, dict[str, Any]]:
    """The pooling and the further settings that a sentence-transformers model was trained with."""

    def read(file: str) -> Any:
        found = transformers.utils.cached_file(place, file, _raise_exceptions_for_missing_entries=False)
        return json.loads(Path(found).read_bytes()) if found else {}

    modules = {each["type"].rpartition(".")[2]: each["path"] for each in read("modules.json")}
    if not modules:
        return "mean", {}
    if others := set(modules) - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"gemel cannot run its module {min(others)}")
    pooling = read(f"{modules['Pooling']}/config.json") if "Pooling" in modules else {}
    modes = [
        key.split("_")[2] for key, on in pooling.items() if on is True and key.startswith("pooling_mode_")
    ]
    mode = str(pooling.get("pooling_mode") or " and ".join(modes) or "mean")
    if mode not in POOLING:
        raise ValueError(f"gemel cannot pool by {mode}")
    return POOLING[mode], read("sentence_bert_config.json")


@contextmanager
def quietly() -> Iterator[None]:
    """transformers would report on the heads that an encoder leaves out."""
    logging = transformers.utils.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def opening(name: str) -> Iterator[str]:
    """Gives where the model lies, and turns a failure to load it into one message."""
    try:
        with quietly():
            yield name.removeprefix(PUBLISHED).partition("#")[0]
    except ImportError as error:
        reason = str(error).strip().partition(". ")[0]
        raise GemelError(
            f"Cannot open {name} ({reason}); install what it needs, or choose another."
        ) from error
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        raise GemelError(
            f"Cannot open {name} ({reason}); check the name and the connection, and that it has safetensors."
        ) from error
