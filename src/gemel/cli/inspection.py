"""What `gemel inspect` prints."""

from typing import TYPE_CHECKING

from gemel.cli.printing import say, say_json, say_table, shortened

if TYPE_CHECKING:
    from gemel.evaluation.inspecting import Inspection, Subject
    from gemel.recipes import Recipe

SHOWN_CHARACTERS = 160


def say_recipe(recipe: "Recipe") -> None:
    from gemel.recipes.writing import as_toml

    for line in as_toml(recipe).splitlines():
        say(line)


def say_as_json(inspection: "Inspection") -> None:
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


def say_inspection(inspection: "Inspection") -> None:
    subjects = inspection.subjects
    for subject in subjects:
        _say_subject(subject)
    if len(subjects) == 1 and subjects[0].recipe:
        say_recipe(subjects[0].recipe)
        say()
    if measured := [(each.name, each.features) for each in subjects if each.features]:
        texts = "sentences" if inspection.items else "words"
        say_table(
            (
                "",
                texts if inspection.kind == "text" else f"{inspection.kind}s",
                "features",
                "unused",
                "effective rank",
            ),
            (
                (name, f"{f.items:,}", len(f.means), f.unused, f"{f.effective_rank:.1f}")
                for name, f in measured
            ),
        )
    if drawn := [
        (each.name, *map("{:.2f}".format, errors.values())) for each in subjects if (errors := _errors(each))
    ]:
        say()
        say_table(("", "reconstruction error, held out", "seen"), drawn)
    for query in inspection.queries:
        say()
        rows = []
        for each in subjects:
            found = [
                (f"{near.score:.3f}", shortened(near.text, SHOWN_CHARACTERS)) for near in each.nearest[query]
            ]
            rows += [(each.name, *row) for row in found or [("-", "(it knows nothing in the query)")]]
        say_table(("", "score", f"nearest to: {query}"), rows)


def _say_subject(subject: "Subject") -> None:
    say_table(
        (subject.name, ""),
        ((f"  {name}", shortened(fact, SHOWN_CHARACTERS)) for name, fact in subject.facts.items()),
    )
    for number, stage in enumerate(subject.history.stages, 1):
        say(f"  stage {number}: {stage.steps:,} steps in {stage.seconds:,.1f} s")
        for target in dict.fromkeys(name for sample in stage.samples for name in sample.losses):
            losses = [sample.losses[target] for sample in stage.samples if target in sample.losses]
            say(f"    {target} loss from {losses[0]:.3f} to {losses[-1]:.3f}")
    for warning in subject.history.notes:
        say(f"  warned: {warning}")
    say()
