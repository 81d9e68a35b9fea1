"""`gemel compare`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import gemel
from gemel.cli import options as flags
from gemel.cli.printing import note, say, say_json, say_table
from gemel.workflows.outputs import check_apart

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.evaluation.compare import Comparison


@flags.reads("label", "set")
def compare(
    data: flags.Data,
    recipe: Annotated[
        list[str],
        Option("--recipe", metavar="NAME|FILE", help="Repeat it; the others are held against the first."),
    ],
    task: Annotated[
        list[Path],
        Option("--task", metavar="PATH", help="Labelled texts, word pairs or a SentEval folder; repeat it."),
    ],
    out: Annotated[
        Path, Option("-o", "--out", metavar="OUT", help="A folder. The runs that it has finished are kept.")
    ],
    budget: flags.Budget = None,
    steps: flags.Steps = None,
    seeds: Annotated[int, Option("--seeds", metavar="N", min=1, help="How many runs of each recipe.")] = 3,
    option: Annotated[
        list[str] | None,
        Option("--option", metavar="KEY=VALUE", help="Change a setting in every recipe that has it."),
    ] = None,
    labels_per_class: Annotated[
        int, Option("--labels-per-class", metavar="N", min=1, help="In a task of labelled texts.")
    ] = 8,
    no_curves: Annotated[
        bool, Option("--no-curves", help="Score each run only at its start and end.")
    ] = False,
    task_text: Annotated[
        list[str] | None, Option("--task-text", metavar="COLUMN", help="As --text, but for the tasks.")
    ] = None,
    *,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    device: flags.Device = "auto",
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Compare recipes on your corpus and tasks.

    A run takes 30 seconds unless told otherwise.
    """
    from gemel.data import Schema
    from gemel.report.comparison import write_comparison

    check_apart(out, [*data, *task])
    comparison = gemel.compare(
        data,
        recipes=recipe,
        tasks=task,
        budget=budget,
        steps=steps,
        options=flags.parse_options(option),
        seeds=seeds,
        seed=seed,
        labels_per_class=labels_per_class,
        curves=not no_curves,
        threads=threads,
        device=device,
        out=out,
        force=force,
        progress=True,
        reading=reading,
        task_reading=replace(
            reading,
            text=tuple(task_text or ()),
            sheet=None,
            document="auto",
            set=None,
            remembered=Schema(set=reading.set),
        ),
    )
    page = write_comparison(comparison, out)
    if json:
        shown = ("methods", "standings", "costs", "notes")
        say_json({"out": out, "page": page, **{name: getattr(comparison, name) for name in shown}})
    else:
        _say_comparison(comparison)
        note(f"Wrote {page}, with results.csv and scores.csv beside it.")


def _say_comparison(comparison: "Comparison") -> None:
    from gemel.report.comparison import COST_TITLES, format_cost, format_estimate, list_gains

    gains = list_gains(comparison)
    for task in comparison.methods:
        rows = comparison.summary(task)
        say_table(
            (task, rows[0].part, *gains.values()),
            (
                (r.system, format_estimate(r.score), *(format_estimate(getattr(r, g), "+") for g in gains))
                for r in rows
            ),
        )
        say()
    say_table(COST_TITLES, map(format_cost, comparison.costs))
    for warning in comparison.notes:
        note(f"Note: {warning}")
