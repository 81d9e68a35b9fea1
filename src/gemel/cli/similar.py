"""`gemel similar`."""

from typing import Annotated

from typer import Argument, Option

from gemel.cli.options import Json, ModelPath
from gemel.cli.printing import note, say_json, say_table


def similar(
    model: ModelPath,
    word: Annotated[str, Argument(metavar="WORD", help="A word or a phrase.")],
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many words to list.")] = 10,
    min_count: Annotated[
        int, Option("--min-count", metavar="N", min=1, help="List only words that the corpus had so often.")
    ] = 1,
    json: Json = False,
) -> None:
    """List the words nearest to a word."""
    from gemel.model import as_model

    neighbours = as_model(model).similar(word, k, min_count=min_count)
    if not neighbours:
        note(f"No other word occurs {min_count} times or more; lower --min-count.")
    if json:
        say_json(neighbours)
    elif neighbours:
        say_table(("word", "score", "count"), ((n.word, f"{n.score:.3f}", n.count) for n in neighbours))
