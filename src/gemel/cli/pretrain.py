"""`gemel pretrain`."""

import tomllib
from pathlib import Path
from typing import Annotated

from typer import Option

from gemel.cli import media_options as media_flags
from gemel.cli import options as flags
from gemel.cli.outputs import check_apart
from gemel.cli.printing import say, say_json
from gemel.errors import GemelError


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
    checkpoint_every: Annotated[
        str, Option("--checkpoint-every", metavar="TIME", help="The time between checkpoints.")
    ] = "1m",
    resume: Annotated[
        bool, Option("--resume", help="Finish a stopped run; give the same arguments as before.")
    ] = False,
    text: flags.Text = None,
    label: flags.Label = None,
    set: flags.Set = None,
    path: media_flags.PathColumn = None,
    crop: Annotated[
        str | None, Option("--crop", metavar="BOX", help="Cut every image to left,top,right,bottom.")
    ] = None,
    skip_bad: media_flags.SkipBad = False,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    document: flags.Document = flags.Unit.auto,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    device: flags.Device = "auto",
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Train an encoder on texts, images or sounds."""
    from gemel.pretraining import run

    check_apart(out, [*data, Path(start_from)] if start_from else data)
    model = run.pretrain(
        data,
        recipe=recipe,
        budget=budget,
        steps=steps,
        options=dict(map(_setting, option or ())) | ({"crop": crop} if crop else {}),
        start_from=start_from,
        seed=seed,
        threads=threads,
        device=device,
        out=out,
        resume=resume,
        force=force,
        progress=True,
        checkpoint_every=checkpoint_every,
        reading=flags.reading_of(text, sheet, encoding, document, label=label, set=set),
        media=media_flags.media_of(path, skip_bad),
    )
    history = model.history
    if not json:
        say(f"Saved a model of {model.parameters:,} parameters and width {model.width} in {out}")
        return
    say_json(
        {
            "model": out,
            "recipe": model.recipe and model.recipe.name,
            "vocabulary": model.table and len(model.table.rows),
            "parameters": model.parameters,
            "width": model.width,
            **history.model_dump(include={"documents", "tokens", "budget", "preparation_seconds", "notes"}),
            "steps": sum(stage.steps for stage in history.stages),
            "seconds": history.seconds,
        }
    )


def _setting(option: str) -> tuple[str, object]:
    """The value is read as TOML, or else taken as a string. `only_words=@FILE` reads a list of words."""
    from gemel.read import Reading
    from gemel.read.files import existing
    from gemel.read.lines import read_lines

    key, equals, value = (part.strip() for part in option.partition("="))
    if not (key and equals):
        raise GemelError(f"--option {option} is not KEY=VALUE; write it like width=128.")
    if key.endswith("only_words") and not value.startswith("["):
        if not value.startswith("@"):
            raise GemelError(f"--option {option} gives no list; name a file of words, as {key}=@words.txt.")
        lines = (line for path in existing([value[1:]]) for line in read_lines(path, Reading()))
        if not (words := [word for line in lines for word in line.split()]):
            raise GemelError(f"{value[1:]} holds no words; write one a line.")
        return key, words
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value
