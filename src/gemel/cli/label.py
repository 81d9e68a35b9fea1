"""`gemel label`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import note, say, say_json
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.labelling import Export


@flags.reads("label", "tags", "set", *flags.MEDIA)
def label(
    data: Annotated[list[Path], Argument(metavar="DATA", help="The pile: files, folders or patterns.")],
    out: Annotated[
        Path, Option("-o", "--out", metavar="FOLDER", help="Keeps your work; give the same one to go on.")
    ],
    model: flags.Models = None,
    published: flags.Published = None,
    budget: flags.Budget = None,
    steps: flags.Steps = None,
    recipe: flags.RecipeName = None,
    port: flags.Port = None,
    no_browser: flags.NoBrowser = False,
    export: Annotated[
        Path | None,
        Option(
            "--export",
            metavar="FILE",
            help="Write the labels to a .csv or .jsonl file, save the classifier and predictions, and stop.",
        ),
    ] = None,
    *,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    device: flags.Device = "auto",
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Label a pile in a browser, while a classifier learns from you."""
    from gemel.labelling import Labelling

    if not export:
        from gemel.labelling import serve  # names the extra, before the pile is read
    if model and (budget or recipe or steps is not None):
        raise GemelError(
            "With --model nothing is pretrained; drop it, or drop --budget, --steps and --recipe."
        )
    work = Labelling(
        data,
        out,
        reading=reading,
        progress=True,
        model=model,
        published=published,
        recipe=recipe,
        budget=budget,
        steps=steps,
        seed=seed,
        threads=threads,
        device=device,
    )
    if export:
        _report(work.export(export, force=force), json)
        return

    def announce(address: str) -> None:
        say_json({"address": address}) if json else say(address)
        note("Label at that address, and keep it to yourself. Each label is saved at once; Ctrl-C stops.")

    serve(work, port=port, browser=not no_browser, ready=announce)


def _report(saved: "Export", json: bool) -> None:
    pile = saved.assessment and saved.assessment.pile
    if json:
        places = {"out": saved.labels, "classifier": saved.classifier, "predictions": saved.predictions}
        say_json({**places, "rows": saved.rows, "pile": pile})
        return
    say(f"Wrote {saved.rows:,} label{'s' * (saved.rows != 1)} to {saved.labels}.")
    if not saved.classifier:
        say("A classifier needs two different labels, so none was saved.")
        return
    if pile and (found := pile.accuracy):
        say(f"Accuracy on the pile: {found.value:.1%} ({found.low * 100:.1f} to {found.high * 100:.1f}).")
    say(f"Wrote the pile with predictions to {saved.predictions}.")
    say(f"Saved the classifier in {saved.classifier}; the report is {saved.classifier / 'report.html'}")
