"""What a model, a classifier or an index is, in words for people to read."""

from typing import Any

from gemel.model import Model
from gemel.search import Index


def facts_of(thing: Any, model: Model) -> dict[str, str]:
    """`model` is the `thing`, or the one in it."""
    return _own_facts(thing) | _model_facts(model)


def _own_facts(thing: Any) -> dict[str, str]:
    if isinstance(thing, Index):
        search = "approximate" if thing.approximate else "exact"
        return {"kind": "index", "holds": f"{len(thing):,} items", "search": search}
    if not hasattr(thing, "labels_"):
        return {"kind": "model"}
    facts = {"kind": "classifier of sets" if thing.takes_sets_ else "classifier"}
    for column, classes in thing.labels_.items():
        of = f" of {column}" if len(thing.labels_) > 1 else ""
        facts[f"classes{of}"] = f"{len(classes):,}: {', '.join(map(str, classes))}"
        if mix := thing.mixes_.get(column):
            facts[f"features{of}"] = ", ".join(f"{name} {w:.2g}" for name, w in mix.weights.items() if w)
    if thing.tuning_:
        facts["fine-tuning"] = thing.tuning_.summary
    columns = {"text columns": thing.columns_.text, "label columns": thing.columns_.labels}
    return facts | {name: ", ".join(names) for name, names in columns.items() if names}


def _model_facts(model: Model) -> dict[str, str]:
    history, similarity = (
        model.history,
        "a learned similarity" if model.encoder.has_learned_similarity else model.encoder.similarity,
    )
    facts = {
        "recipe": model.recipe.name if model.recipe else "none: another program trained it",
        "vectors": f"{model.width} wide, scored by {similarity}",
        "parameters": f"{model.parameters:,}",
    }
    if inputs := getattr(model.encoder, "inputs", None):
        facts["reads"] = str(inputs)
    if history.documents:
        tokens = f", {history.tokens:,} tokens" if history.tokens else ""
        threads = f"{history.threads} threads" if history.threads > 1 else "one thread"
        facts["corpus"] = f"{history.documents:,} items{tokens}"
        facts["training"] = f"{history.seconds:,.1f} s on {threads}, seed {history.seed}"
        facts["training"] += "" if history.finished else ", stopped before its end"
    if history.earlier:
        facts["started from"] = f"a model trained for {history.earlier.seconds:,.1f} s"
    return facts
