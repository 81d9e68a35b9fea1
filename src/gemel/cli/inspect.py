"""`gemel inspect`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import gemel
from gemel.cli import options as flags
from gemel.cli.printing import note, say, say_json, say_table, shorten
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.evaluation.inspection import Inspection, Subject
    from gemel.recipes import Recipe

SHOWN_CHARACTERS = 160


@flags.reads(*flags.MEDIA)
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
    """Describe models, or print a recipe as editable TOML."""
    if toml or any(map(_is_recipe, things)):
        if len(things) > 1 or on or query or out:
            raise GemelError("A recipe is only printed; give it alone, and keep it with > mine.toml.")
        recipe = _load_recipe(things[0])
        return say_json(recipe.model_dump()) if json else _say_recipe(recipe)

    from gemel.evaluation.inspection import DECODER_STEPS, inspect
    from gemel.storage.atomic import lock_output

    with lock_output(out, force=force) if out else nullcontext():
        steps = DECODER_STEPS if steps is None else steps
        inspection = inspect(things, on=on, queries=query or (), k=k, seed=seed, reading=reading, steps=steps)
        if out:
            from gemel.report.inspection import write_inspection

            note(f"Wrote {write_inspection(inspection, out)}")
    return _say_as_json(inspection) if json else _say_inspection(inspection)


def _is_recipe(thing: str) -> bool:
    """A folder that is named like a recipe is meant before it."""
    return thing.lower().endswith(".toml") or (thing in gemel.Recipe.names() and not Path(thing).is_dir())


def _load_recipe(thing: str) -> "Recipe":
    if _is_recipe(thing):
        return gemel.Recipe.load(thing)

    from gemel.model import as_model

    if not (recipe := as_model(thing).recipe):
        raise GemelError(f"Another program trained {thing}, so it has no recipe; leave out --toml.")
    return recipe


def _say_recipe(recipe: "Recipe") -> None:
    from gemel.recipes import to_toml

    for line in to_toml(recipe).splitlines():
        say(line)


def _say_as_json(inspection: "Inspection") -> None:
    subjects = [
        vars(each)
        | {
            "recipe": each.recipe and each.recipe.model_dump(),
            "history": each.history.model_dump(),
            "reconstruction": _errors(each) or None,
        }
        for each in inspection.subjects
    ]
    say_json(vars(inspection) | {"subjects": subjects})


def _errors(subject: "Subject") -> dict[str, float]:
    drawn = subject.reconstruction
    return {"unseen": drawn.unseen.lost, "seen": drawn.seen.lost} if drawn else {}


def _say_inspection(inspection: "Inspection") -> None:
    subjects = inspection.subjects
    for subject in subjects:
        _say_subject(subject)
    if len(subjects) == 1 and subjects[0].recipe:
        _say_recipe(subjects[0].recipe)
        say()
    if measured := [(each.name, each.features) for each in subjects if each.features]:
        texts = "sentences" if inspection.items else "words"
        items = texts if inspection.kind == "text" else f"{inspection.kind}s"
        uses = ((n, f"{f.items:,}", len(f.means), f.unused, f"{f.effective_rank:.1f}") for n, f in measured)
        say_table(("", items, "features", "unused", "effective rank"), uses)
    if drawn := [(s.name, *map("{:.2f}".format, _errors(s).values())) for s in subjects if s.reconstruction]:
        say()
        say_table(("", "reconstruction error, held out", "seen"), drawn)
    for query in inspection.queries:
        say()
        rows = []
        for each in subjects:
            found = [
                (f"{near.score:.3f}", shorten(near.text, SHOWN_CHARACTERS)) for near in each.nearest[query]
            ]
            rows += [(each.name, *row) for row in found or [("-", "(it knows nothing in the query)")]]
        say_table(("", "score", f"nearest to: {query}"), rows)


def _say_subject(subject: "Subject") -> None:
    say_table(
        (subject.name, ""),
        ((f"  {name}", shorten(fact, SHOWN_CHARACTERS)) for name, fact in subject.facts.items()),
    )
    for number, stage in enumerate(subject.history.stages, 1):
        say(f"  stage {number}: {stage.steps:,} steps in {stage.seconds:,.1f} s")
        for target in dict.fromkeys(name for sample in stage.samples for name in sample.losses):
            losses = [sample.losses[target] for sample in stage.samples if target in sample.losses]
            say(f"    {target} loss from {losses[0]:.3f} to {losses[-1]:.3f}")
    for warning in subject.history.notes:
        say(f"  warned: {warning}")
    say()
