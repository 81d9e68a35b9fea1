"""`gemel inspect`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import gemel
from gemel.cli import options as flags
from gemel.cli.inspection import say_as_json, say_inspection, say_recipe
from gemel.cli.printing import note, say_json
from gemel.cli.reading import MEDIA, reads
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.recipes import Recipe


@reads(*MEDIA)
def inspect(
    things: Annotated[
        list[str],
        Argument(
            metavar="THING", help="Models, classifiers, indexes or hf:NAME; or one recipe, by name or file."
        ),
    ],
    on: Annotated[
        list[Path] | None,
        Option("--on", metavar="DATA", help="Sentences to measure on, or images or sounds to reconstruct."),
    ] = None,
    query: Annotated[
        list[str] | None,
        Option("--query", metavar="TEXT", help="Show its nearest sentences; may be repeated."),
    ] = None,
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many sentences for each query.")] = 5,
    toml: Annotated[bool, Option("--toml", help="Print only the model's recipe, as TOML.")] = False,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="PAGE", help="Also write an HTML page, with plots.")
    ] = None,
    steps: Annotated[
        int | None, Option("--steps", metavar="N", min=0, help="How long the decoder of images learns.")
    ] = None,
    *,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Show what models are and how they use their features, or a recipe as editable TOML."""
    if toml or any(map(_is_recipe, things)):
        if len(things) > 1 or on or query or out:
            raise GemelError("A recipe is only printed; give it alone, and keep it with > mine.toml.")
        recipe = _recipe_of(things[0])
        return say_json(recipe.model_dump()) if json else say_recipe(recipe)

    from gemel.evaluation import inspecting
    from gemel.storage.placing import receipted

    with receipted(out, force=force) if out else nullcontext():
        opened = {name: gemel.load(name) for name in things}
        inspection = inspecting.inspect(
            opened,
            on=on,
            queries=query or (),
            k=k,
            seed=seed,
            reading=reading,
            steps=inspecting.DECODER_STEPS if steps is None else steps,
        )
        if out:
            from gemel.report.inspection import write_inspection

            note(f"Wrote {write_inspection(inspection, out)}")
    return say_as_json(inspection) if json else say_inspection(inspection)


def _is_recipe(thing: str) -> bool:
    """A folder that is named like a recipe is meant before it."""
    return thing.lower().endswith(".toml") or (thing in gemel.Recipe.names() and not Path(thing).is_dir())


def _recipe_of(thing: str) -> "Recipe":
    from gemel.recipes import Recipe

    if _is_recipe(thing):
        return Recipe.load(thing)

    from gemel.model import as_model

    if not (recipe := as_model(thing).recipe):
        raise GemelError(f"Another program trained {thing}, so it has no recipe; leave out --toml.")
    return recipe
