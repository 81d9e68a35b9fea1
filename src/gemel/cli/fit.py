"""`gemel fit`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import say, say_json, say_scores, say_table
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.evaluation.classifiers.results import Assessment

SHARE = r"(?>(.+?)= *(\d*\.?\d+(?:e-\d+)?)(%?)(?:,|$))"


@flags.reads("label", "tags", "set", "visit", *flags.MEDIA)
def fit(
    labelled: Annotated[
        list[Path] | None,
        Argument(metavar="LABELLED", help="Tables, one folder a class, __label__ lines, or PAN's authors."),
    ] = None,
    *,
    out: Annotated[Path, Option("-o", "--out", metavar="CLASSIFIER", help="The folder to save it in.")],
    unlabelled: Annotated[
        list[Path] | None,
        Option("--unlabelled", metavar="DATA", help="Data to pretrain on; may be repeated."),
    ] = None,
    classes: Annotated[
        Path | None,
        Option("--classes", metavar="FILE", help="The classes and what they mean; then labels are optional."),
    ] = None,
    model: flags.Models = None,
    published: flags.Published = None,
    teacher: flags.Teacher = None,
    budget: flags.Budget = None,
    steps: flags.Steps = None,
    recipe: flags.RecipeName = None,
    split: Annotated[
        str | None, Option("--split", metavar="COLUMN", help="The column that says train or test.")
    ] = None,
    test: Annotated[
        Path | None, Option("--test", metavar="FILE", help="Labelled rows to score on and never train on.")
    ] = None,
    group: Annotated[
        str | None, Option("--group", metavar="COLUMN", help="Rows alike in this column stay in one fold.")
    ] = None,
    no_group: Annotated[
        bool, Option("--no-group", help="Do not group by a column such as user_id or patient.")
    ] = False,
    repeats: Annotated[
        int | None,
        Option("--repeats", metavar="N", min=1, help="Repeat the cross-validation, for steadier scores."),
    ] = None,
    until: Annotated[str | None, Option("--until", metavar="VISIT", help="Leave out later visits.")] = None,
    meta: Annotated[
        list[str] | None,
        Option("--meta", metavar="COLUMN", help="A further column to learn from; may be repeated."),
    ] = None,
    positive: Annotated[
        str | None,
        Option("--positive", metavar="CLASS", help="Give this class's AUROC, sensitivity and specificity."),
    ] = None,
    shares: Annotated[
        list[str] | None,
        Option(
            "--shares", metavar="CLASS=P", help="The class shares to predict for, or equal; may be repeated."
        ),
    ] = None,
    merge: Annotated[
        str,
        Option("--merge", metavar="NAME", help="Of sets: mean, mean-var, minmax, all, recurrent, attention."),
    ] = "auto",
    finetune: Annotated[
        str | None,
        Option("--finetune", metavar="T", help="Train the encoder too, for at most this time in all."),
    ] = None,
    no_examples: Annotated[
        bool, Option("--no-examples", help="Leave your items out of CLASSIFIER-private too.")
    ] = False,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    device: flags.Device = "auto",
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Train a classifier from a few labels, and report how good it is."""
    import gemel
    from gemel.report.held_out import private_path

    if model and (budget or recipe or steps is not None):
        raise GemelError(
            "With --model nothing is pretrained; drop it, or drop --budget, --steps and --recipe."
        )
    if group and no_group:
        raise GemelError("--group and --no-group were both given; give one of them.")
    assessment = gemel.fit(
        labelled or (),
        out,
        classes=classes,
        unlabelled=unlabelled or (),
        reading=reading,
        test=test,
        split=split,
        group=group,
        find_groups=not no_group,
        repeats=repeats,
        positive=positive,
        examples=not no_examples,
        force=force,
        progress=True,
        model=model,
        published=published,
        teacher=teacher,
        recipe=recipe,
        budget=budget,
        steps=steps,
        merge=merge,
        finetune=finetune,
        shares=_parse_shares(shares),
        meta=tuple(meta or ()),
        until=until,
        seed=seed,
        threads=threads,
        device=device,
    )
    report, private = out / "report.html", private_path(out) if private_path(out).is_dir() else None
    columns = (assessment, *assessment.others)
    if json:
        each = {"columns": {column.column: _facts(column) for column in columns}} if assessment.others else {}
        say_json({"out": out, "page": report, "private": private, **_facts(assessment), **each})
    else:
        for column in columns:
            _say_assessment(column, f"{column.column}: " if assessment.others else "")
        if assessment.finetuning:
            say(assessment.finetuning.summary)
        say(f"Saved the classifier in {out}; the report is {report}")
        if private and assessment.rows:
            say(f"The held-out rows and the worst mistakes are in {private}, which only you can read.")


def _parse_shares(options: list[str] | None) -> str | dict[str, float] | None:
    """Return what `--shares` says. A class's name may hold commas and equals signs."""
    if not options or options == ["equal"]:
        return options[0] if options else None
    shares = {}
    for option in options:
        if not re.fullmatch(f"(?:{SHARE})+", option):
            raise GemelError(
                f"--shares {option} is not CLASS=P; write it like spam=0.03, or give equal alone."
            )
        for name, number, percent in re.findall(SHARE, option):
            shares[name.strip()] = float(number) / (100 if percent else 1)
    return shares


def _facts(assessment: "Assessment") -> dict[str, object]:
    shown: tuple[str, ...] = (
        "classes",
        "training_rows",
        "repeats",
        "self_training",
        "scores",
        "pile",
        "verdict",
        "method",
        "notes",
    )
    shown += ("positive", "diagnoses") if assessment.diagnoses else ()
    shown += ("tag_thresholds", "tags") if assessment.tag_thresholds else ()
    counts = {"held_out_rows": assessment.held_out, "wrong_labels": len(assessment.wrong_labels)}
    return counts | {name: getattr(assessment, name) for name in shown}


def _say_assessment(assessment: "Assessment", heading: str) -> None:
    from gemel.evaluation.classifiers.results import NO_DEVICE, NO_METADATA

    say()
    if assessment.scores:
        titled = {assessment.titles[system]: score for system, score in assessment.scores.items()}
        kind = "sets" if assessment.are_sets else "rows"
        again = f", each {assessment.repeats} times" if assessment.repeats > 1 else ""
        say_scores(f"{heading}{assessment.held_out:,} held-out {kind}{again}", titled)
    else:
        say(assessment.method)
    if assessment.self_training and assessment.scores:
        say("Self-training on the pile was used for the first two, and not for TF-IDF.")
    if (pile := assessment.pile) and pile.differs:
        say(pile.caveat)
    if pile and (found := pile.accuracy):
        figure = "Rows with all tags right" if assessment.tags else "Accuracy"
        say(
            f"{figure} on the pile: {found.value:.1%} ({found.low * 100:.1f} to {found.high * 100:.1f}), "
            f"estimated with the {pile.random_rows:,} labels that were drawn at random."
        )
    if assessment.diagnoses:
        say()
        rows = (
            (
                assessment.titles[system],
                *(f"{e.value:.2f} ({e.low:.2f} to {e.high:.2f})" for e in vars(each).values()),
            )
            for system, each in assessment.diagnoses.items()
        )
        say_table((f"Finding the class {assessment.positive}", "AUROC", "Sensitivity", "Specificity"), rows)
    say()
    say(assessment.verdict.sentence)
    if wrong := len(assessment.wrong_labels):
        say(f"Labels that may be wrong: {wrong:,}. The report links to them.")
    if assessment.ignores_metadata:
        say(NO_METADATA)
    if assessment.kind != "text" and assessment.are_sets:
        say(NO_DEVICE)
