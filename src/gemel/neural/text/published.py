"""A published transformer as the layers of a text encoder, with its tokeniser and its default prompt."""

import json
from dataclasses import asdict, replace
from typing import Any

import torch
from tokenizers import Tokenizer, normalizers, processors
from torch import Tensor

from gemel.errors import GemelError, needing
from gemel.neural.hub import Repository, build_model, dump_config
from gemel.neural.text.layers import Layers, real_tokens
from gemel.neural.text.pooling import Pooling, read_pooling
from gemel.recipes.stages import Network, Output

with needing("hub"):
    import transformers

LONGEST = 512
SAMPLE = "a cat"


class Transformer(Layers):
    """Layers whose last state is the text's vector by `pooling`. The head maps each token's output too."""

    def __init__(self, model: Any, longest: int, pooling: Pooling) -> None:
        widths = [model.config.hidden_size, *(each["outputs"] for each in pooling.head if each)]
        super().__init__(widths[-1], Network())
        self.model, self.longest, self.pooling, self.head = model, longest, pooling, pooling.build_head()

    def embed(self, ids: Tensor) -> Tensor:
        rows: Tensor = self.model.get_input_embeddings()(ids)
        return rows

    def forward(self, rows: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.model(inputs_embeds=rows, attention_mask=real_tokens(rows, lengths)).last_hidden_state
        return self.head(outputs), self.head(self.pooling.pool(outputs, lengths))

    def to_json(self) -> str:
        saved = {"config": dump_config(self.model), "longest": self.longest, "pooling": asdict(self.pooling)}
        return json.dumps(saved)

    @staticmethod
    def from_json(document: str) -> "Transformer":
        """Return the layers that `to_json` described, with random weights."""
        saved = json.loads(document)
        return Transformer(
            build_model(saved["config"]), saved["longest"], Pooling(**saved.get("pooling", {}))
        )


def download(name: str) -> tuple[Transformer, Tokenizer, Output]:
    """Return the layers of `hf:NAME`, its tokeniser, and the network output that gives its own vectors.

    `#first` or `#mean` after the name replaces the model's pooling.
    """
    repository = Repository(name)
    if repository.option not in ("", "first", "mean"):
        raise GemelError(f"{name} names no pooling; end it with #mean or #first, or with neither.")
    with repository.opening():
        folder = _find_transformer(repository)
        config = repository.config(folder)
        if config.is_encoder_decoder or config.model_type in ("t5", "mt5"):
            raise repository.refusal("it has a decoder, and gemel runs plain encoders")
        tokeniser, longest = _load_tokeniser(repository, folder)
        settings = repository.read_json("config_sentence_transformers.json")
        prompt_length = _add_prompt(repository, tokeniser, settings)
        pooling, weights = read_pooling(repository, prompt_length)
        if width := settings.get("truncate_dim"):
            pooling, weights = _truncate(pooling, weights, config.hidden_size, width)
        # The network pools by itself where it can, so that a recipe can still put layers under the pooling.
        is_plain = not (pooling.head or pooling.skipped)
        longest = min(longest, getattr(config, "max_position_embeddings", LONGEST))
        layers = Transformer(
            repository.load_model(config, folder), longest, Pooling() if is_plain else pooling
        )
        layers.head.load_state_dict(weights)
        _check_runs(repository, layers, torch.tensor([tokeniser.encode(SAMPLE).ids]))
    return layers, tokeniser, pooling.mode if is_plain else "last"


def _find_transformer(repository: Repository) -> str:
    """Return the folder of the transformer's own files."""
    if (kind := repository.kind()) == "static":
        raise repository.refusal("it is a static table, with no layers to train", "use it as it is")
    if kind == "image":
        raise repository.refusal(
            "gemel runs it as an encoder of images", "choose one such as hf:google-bert/bert-base-uncased"
        )
    module, folder = next(iter(repository.modules()), ("Transformer", ""))
    if module != "Transformer":
        raise repository.refusal(f"gemel cannot run its module {module}")
    return folder


def _load_tokeniser(repository: Repository, folder: str) -> tuple[Tokenizer, int]:
    """Return the tokeniser, which cuts no text short, and the most tokens that the model reads at once."""
    wrapper = transformers.AutoTokenizer.from_pretrained(
        repository.place, subfolder=folder, trust_remote_code=False
    )
    if not hasattr(wrapper, "backend_tokenizer"):
        raise repository.refusal("its tokeniser is not one of the tokenizers library")
    if set(wrapper.get_vocab()) <= set(wrapper.all_special_tokens):  # transformers has made up an empty one
        raise repository.refusal("its tokeniser's files are missing", "use a whole copy")
    tokeniser = Tokenizer.from_str(wrapper.backend_tokenizer.to_str())
    tokeniser.no_padding()
    tokeniser.no_truncation()
    settings = repository.read_json("sentence_bert_config.json", folder)
    if settings.get("do_lower_case"):
        _normalise_first(tokeniser, normalizers.Lowercase())
    return tokeniser, min(settings.get("max_seq_length") or LONGEST, wrapper.model_max_length)


def _add_prompt(repository: Repository, tokeniser: Tokenizer, settings: dict[str, Any]) -> int:
    """Make the default prompt part of the special tokens before a text, and return how many those then are.

    So each piece of a long text gets the prompt, and saved and exported tokenisers carry it.
    """
    prompt = settings.get("prompts", {}).get(settings.get("default_prompt_name"))
    if not prompt:
        return 0
    whole = tokeniser.encode(prompt + SAMPLE)
    end = max(place for place, special in enumerate(whole.special_tokens_mask) if not special) + 1
    own = tokeniser.encode(SAMPLE, add_special_tokens=False).ids
    if whole.ids[end - len(own) : end] != own and prompt.endswith(" "):  # the space belongs to the first word
        _normalise_first(tokeniser, normalizers.Prepend(" "))
        own = tokeniser.encode(SAMPLE, add_special_tokens=False).ids
    if whole.ids[(start := end - len(own)) : end] != own:
        raise repository.refusal(f"its prompt {prompt!r} runs into the first word of a text")
    ends = {"before": slice(start), "after": slice(end, None)}
    tokeniser.post_processor = processors.TemplateProcessing(
        single="before $A after",
        special_tokens=[
            {"id": key, "ids": whole.ids[at], "tokens": whole.tokens[at]} for key, at in ends.items()
        ],
    )
    return start


def _normalise_first(tokeniser: Tokenizer, step: Any) -> None:
    earlier = [] if tokeniser.normalizer is None else [tokeniser.normalizer]
    tokeniser.normalizer = normalizers.Sequence([step, *earlier])


def _truncate(
    pooling: Pooling, weights: dict[str, Tensor], hidden: int, width: int
) -> tuple[Pooling, dict[str, Tensor]]:
    """Add a layer to the head that keeps the first `width` dimensions, as Matryoshka models ask."""
    inputs = [hidden, *(each["outputs"] for each in pooling.head if each)][-1]
    layer = {"inputs": inputs, "outputs": min(width, inputs), "bias": False, "activation": "Identity"}
    identity = {f"{len(pooling.head)}.linear.weight": torch.eye(inputs)[:width]}
    return replace(pooling, head=[*pooling.head, layer]), weights | identity


@torch.no_grad()
def _check_runs(repository: Repository, layers: Transformer, ids: Tensor) -> None:
    """Refuse a model that gives other outputs for its embedded tokens, which gemel feeds it, than for ids."""
    embedded = layers(layers.embed(ids), torch.tensor([ids.shape[1]]))[0]
    if not torch.allclose(embedded, layers.head(layers.model(input_ids=ids).last_hidden_state), atol=1e-3):
        raise repository.refusal("its outputs do not follow from its embedded tokens alone")
