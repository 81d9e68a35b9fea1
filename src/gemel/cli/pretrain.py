"""`gemel pretrain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gemel.cli import options as flags
from gemel.cli.printing import say, say_json
from gemel.workflows.outputs import check_apart

if TYPE_CHECKING:
    from gemel.data import Reading


@flags.reads("label", "set", *flags.MEDIA)
def pretrain(
    data: flags.Data,
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The folder to save the model in.")],
    budget: flags.Budget = None,
    steps: flags.Steps = None,
    recipe: flags.RecipeName = None,
    option: Annotated[
        list[str] | None,
        Option("--option", metavar="KEY=VALUE", help="Change a setting of the recipe, such as width=128."),
    ] = None,
    start_from: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Train this model, or hf:NAME, further.")
    ] = None,
    teacher: flags.Teacher = None,
    checkpoint_every: Annotated[
        str, Option("--checkpoint-every", metavar="TIME", help="The time between checkpoints.")
    ] = "1m",
    resume: Annotated[
        bool, Option("--resume", help="Finish a stopped run; give the same arguments as before.")
    ] = False,
    *,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    device: flags.Device = "auto",
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Train an encoder on texts, images or sounds."""
    import gemel

    check_apart(out, [*data, Path(start_from)] if start_from and Path(start_from).exists() else data)
    model = gemel.pretrain(
        data,
        recipe=recipe,
        budget=budget,
        steps=steps,
        options=flags.parse_options(option),
        start_from=start_from,
        teacher=teacher,
        seed=seed,
        threads=threads,
        device=device,
        out=out,
        resume=resume,
        force=force,
        progress=True,
        checkpoint_every=checkpoint_every,
        reading=reading,
        distributed=True,
    )
    history = model.history
    if not json:
        say(f"Saved a model of {model.parameters:,} parameters and width {model.width} in {out}")
        return
    say_json(
        {
            "out": out,
            "recipe": model.recipe and model.recipe.name,
            "teacher": model.recipe and model.recipe.teacher,
            "vocabulary": model.table and len(model.table.rows),
            "parameters": model.parameters,
            "width": model.width,
            **history.model_dump(include={"documents", "tokens", "budget", "preparation_seconds", "notes"}),
            "steps": sum(stage.steps for stage in history.stages),
            "seconds": history.seconds,
        }
    )
