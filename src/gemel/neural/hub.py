"""The files of a published model, `hf:NAME`, on the Hugging Face hub or in a folder.

Each gives the vectors that its own library gives, or is refused with the reason. No model's own code is run.
Only a `Repository` reaches the network: a saved model is rebuilt from its own description.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from gemel.errors import GemelError, needing
from gemel.neural.device import seeded
from gemel.recipes.stages import PUBLISHED

with needing("hub"):
    import huggingface_hub
    import transformers

# Weights that a checkpoint may lack, because no vector depends on them. BERT's dense pooler is never read.
UNREAD_WEIGHTS = re.compile(r"(^|\.)(pooler\.dense\.|mask_token$|num_batches_tracked$)")
# Models with a tower for texts and one for images. They serve as encoders of images.
TWO_TOWERS = ("clip", "siglip")
HUB_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Repository:
    """What `hf:NAME` names, on the hub or in a folder. Call its methods inside `opening`."""

    name: str

    @cached_property
    def place(self) -> str:
        """Its folder, or its name on the hub. With no hub, transformers would retry each file for minutes."""
        place = self.name.removeprefix(PUBLISHED).partition("#")[0]
        if Path(place).is_dir() or _hub_answers(place):
            return place
        for name in ("config.json", "modules.json"):
            if isinstance(found := huggingface_hub.try_to_load_from_cache(place, name), str):
                return str(Path(found).parent)
        raise self.refusal(
            "it is not downloaded yet, and the hub cannot be reached",
            "connect to the internet, or give hf:FOLDER for a copy on this disk",
        )

    @property
    def option(self) -> str:
        """What follows the `#`."""
        return self.name.partition("#")[2]

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Silence transformers, and turn a failure to load or run the model into one message."""
        try:
            with silence_transformers(), seeded(0):
                yield
        except GemelError:
            raise
        except ImportError as error:
            raise self.refusal(_first_sentence(error), "install what it needs, or choose another") from error
        except OSError as error:
            remedy = "check the name and the connection, and that it has safetensors"
            raise self.refusal(_first_sentence(error), remedy) from error
        except (SafetensorError, json.JSONDecodeError) as error:
            raise self.refusal(f"a file is damaged: {_first_sentence(error)}", "fetch it anew") from error
        except (ValueError, TypeError, LookupError, AttributeError, RuntimeError) as error:
            raise self.refusal(f"it does not run as an encoder: {_first_sentence(error)}") from error

    def refusal(self, reason: str, remedy: str = "choose another model") -> GemelError:
        return GemelError(f"Cannot open {self.name} ({reason}); {remedy}.")

    def kind(self) -> Literal["static", "text", "image"]:
        """Return whether it is a table of static token vectors, a text network or an image network."""
        modules = self.modules()
        architecture = self.read_json("config.json").get("model_type")
        if architecture == "model2vec" or (modules and modules[0][0] == "StaticEmbedding"):
            return "static"
        if modules:
            return "text"
        if not architecture:
            raise self.refusal("it has no config.json that names a model_type", "check the name")
        config = self.config()
        if config.model_type in TWO_TOWERS:
            return "image"
        if config.is_encoder_decoder:
            raise self.refusal("it has a decoder, and gemel runs plain encoders")
        if hasattr(config, "vision_config"):
            raise self.refusal("it joins several models, and of such gemel runs only CLIP and SigLIP")
        reads = transformers.MODEL_MAPPING[type(config)]
        if (reads[0] if isinstance(reads, tuple) else reads).main_input_name == "input_ids":
            return "text"
        if not hasattr(config, "num_channels"):
            raise self.refusal("it reads neither texts nor images")
        return "image"

    def modules(self) -> list[tuple[str, str]]:
        """Return the class name and folder of each sentence-transformers module, in order."""
        return [(each["type"].rpartition(".")[2], each["path"]) for each in self.read_json("modules.json")]

    def config(self, folder: str = "") -> Any:
        """Return transformers' record of the architecture."""
        architecture = self.read_json("config.json", folder).get("model_type")
        if architecture not in transformers.CONFIG_MAPPING:
            raise self.refusal(
                f"transformers does not know the architecture {architecture}, and no model's own code is run",
                "upgrade transformers, or choose another model",
            )
        return transformers.AutoConfig.from_pretrained(self.place, subfolder=folder, trust_remote_code=False)

    def load_model(self, config: Any, folder: str = "", model_class: Any = None) -> Any:
        """Return the model with its weights. Refuse one that transformers would fill up with random ones."""
        model, report = (model_class or transformers.AutoModel).from_pretrained(
            self.place,
            subfolder=folder,
            config=config,
            dtype="float32",
            use_safetensors=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,  # so that they are reported, and named below
            output_loading_info=True,
        )
        misfits = [each if isinstance(each, str) else each[0] for each in report["mismatched_keys"]]
        missing = sorted(key for key in (*report["missing_keys"], *misfits) if not UNREAD_WEIGHTS.search(key))
        if missing:
            raise self.refusal(
                f"{len(missing)} of its weights are missing or of another size, such as {missing[0]}",
                "use a whole copy, or choose another model",
            )
        return model

    def file(self, name: str, folder: str = "") -> Path:
        return Path(transformers.utils.cached_file(self.place, Path(folder, name).as_posix()))

    def read_tensors(self, folder: str) -> dict[str, Tensor]:
        return load_file(self.file("model.safetensors", folder))

    def read_json(self, name: str, folder: str = "") -> Any:
        """Return the file's content, or an empty dictionary if there is no such file."""
        found = transformers.utils.cached_file(
            self.place, Path(folder, name).as_posix(), _raise_exceptions_for_missing_entries=False
        )
        return json.loads(Path(found).read_bytes()) if found else {}


def dump_config(model: Any) -> dict[str, Any]:
    """Return all of a model's settings, without the path that it was read from."""
    config: dict[str, Any] = json.loads(model.config.to_json_string(use_diff=False))
    return config | {"_name_or_path": ""}


def build_model(saved: dict[str, Any], model_class: Any = None) -> Any:
    """Return the model of a saved config, with random weights. A saved file cannot make it fetch any code."""
    plain = {name: value for name, value in saved.items() if not name.endswith("_implementation")}
    with silence_transformers():
        config = transformers.AutoConfig.for_model(**plain)
        if model_class:
            return model_class(config)
        return transformers.AutoModel.from_config(config, trust_remote_code=False)


@contextmanager
def silence_transformers() -> Iterator[None]:
    """Hide progress bars, and the reports on the heads that an encoder leaves out."""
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


def _hub_answers(place: str) -> bool:
    """A name that is wrong counts as answered, and is refused when its files are read."""
    try:
        url = huggingface_hub.hf_hub_url(place, "config.json")
        huggingface_hub.get_hf_file_metadata(url, timeout=HUB_TIMEOUT_SECONDS)
    except (huggingface_hub.errors.HfHubHTTPError, huggingface_hub.errors.HFValidationError):
        return True
    except Exception:  # its class depends on the library that this version of the client sends requests with
        return False
    return True


def _first_sentence(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
