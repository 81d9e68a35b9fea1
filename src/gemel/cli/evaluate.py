"""`gemel evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import note, say_json, say_scores, say_table

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.evaluation import ReuseScores, SentenceScores, WordScores
    from gemel.evaluation.word_similarity import Agreement


@flags.reads("label", "tags", "set", *flags.MEDIA)
def evaluate(
    thing: Annotated[Path, Argument(metavar="MODEL|CLASSIFIER|OUT", help="With --cooccurrence, a corpus.")],
    data: Annotated[
        Path,
        Argument(
            metavar="DATA", help="Word pairs or a SentEval folder; labelled texts; or known quotations."
        ),
    ],
    similarity: Annotated[
        str | None,
        Option("--similarity", metavar="NAME", help="In place of the model's own; for co-occurrences, dice."),
    ] = None,
    protocol: Annotated[
        str | None,
        Option("--protocol", metavar="probe|full", help="A cheap probe (the default), or SentEval's own."),
    ] = None,
    task: Annotated[
        list[str] | None, Option("--task", metavar="NAME", help="Only this SentEval task; may be repeated.")
    ] = None,
    cooccurrence: Annotated[
        str | None,
        Option(
            "--cooccurrence",
            metavar="UNIT",
            help="Score a corpus's co-occurrences, by window, sentence, paragraph or document.",
        ),
    ] = None,
    min_grade: Annotated[
        float | None,
        Option("--min-grade", metavar="N", help="The least grade of a known quotation that counts."),
    ] = None,
    k: Annotated[
        list[int] | None, Option("-k", metavar="N", min=1, help="Recall at this rank; by default 1, 10, 100.")
    ] = None,
    *,
    reading: "Reading",
    threads: flags.Threads = None,
    json: flags.Json = False,
) -> None:
    """Score a classifier, a model or found quotations.

    Give labelled rows, word pairs or SentEval, or known quotations.
    """
    from gemel import evaluation

    scored: object = thing
    if cooccurrence:
        evaluation.read_word_pairs(data, reading)  # a mistake in the pairs should not wait for the counting
        scored = evaluation.Cooccurrences.count(thing, by=cooccurrence, reading=reading)
    scores = evaluation.evaluate(
        scored,
        data,
        similarity=similarity,
        protocol=protocol,
        tasks=task,
        min_grade=min_grade,
        k=k,
        threads=threads,
        reading=reading,
    )
    if json:
        say_json(scores)
    elif isinstance(scores, evaluation.WordScores):
        _say_words(scores)
    elif isinstance(scores, evaluation.SentenceScores):
        _say_sentences(scores)
    elif isinstance(scores, evaluation.ReuseScores):
        _say_reuse(scores, min_grade)
    else:
        commonest = "The commonest tags" if scores.majority.micro_f1 else "The commonest label"
        titled = {"This classifier": scores.classifier, commonest: scores.majority}
        say_scores(f"{scores.rows:,} rows", titled)


def _say_words(scores: "WordScores") -> None:
    def row(part: "Agreement", indent: str = "") -> tuple[object, ...]:
        figures = (part.spearman, part.scaled_error, part.close_error, part.distant_error)
        return (indent + part.name, part.pairs, f"{part.coverage:.1%}", *(_shown(f, 3) for f in figures))

    rows = []
    for whole in scores.lists:
        rows += [row(whole), *(row(subset, "  ") for subset in whole.subsets)]
    if len(scores.lists) > 1:
        rows.append(("mean", "", "", _shown(scores.mean_spearman, 3), "", "", ""))
    say_table(("list", "pairs", "known", "Spearman", "scaled error", "close", "distant"), rows)


def _say_sentences(scores: "SentenceScores") -> None:
    rows: list[tuple[str, str, float | None]] = [(t, "accuracy", a) for t, a in scores.accuracies.items()]
    if len(rows) > 1:
        rows.append((f"mean of {len(rows)}", "accuracy", scores.mean))
    if scores.stsb:
        rows.append(("STS-B", "Spearman of the similarity", scores.stsb.spearman))
        if scores.protocol == "full":
            rows.append(("STS-B", "Pearson of a trained head", scores.stsb.trained_pearson))
            rows.append(("STS-B", "Spearman of a trained head", scores.stsb.trained_spearman))
    say_table(("task", "measure", scores.protocol), ((*names, _shown(value, 1)) for *names, value in rows))
    if scores.missing:
        note(f"The folder lacks the files of {', '.join(scores.missing)}.")
    if scores.zero_vectors:
        note(f"{scores.zero_vectors:,} of {scores.texts:,} texts hold nothing that the model knows.")


def _say_reuse(scores: "ReuseScores", grade: float | None) -> None:
    recalls = [f"recall at {k}" for k in scores.overall.recall_at]
    rows = []
    for part in (scores.overall, *scores.by_type, *scores.by_grade):
        figures = (*part.recall_at.values(), part.mean_average_precision, part.ndcg, part.average_precision)
        name = part.name if part is scores.overall else f"  {part.name}"
        rows.append((name, part.known, part.found, *(_shown(figure, 3) for figure in figures)))
    say_table(("quotations", "known", "found", *recalls, "mean AP", "nDCG", "AP of all"), rows)
    note(f"{scores.matches:,} matches, ranked for each of {scores.lists:,} targets; AP is average precision.")
    if scores.by_grade and grade is None:
        note("Every grade counts as a quotation; --min-grade N leaves out those below N.")
    if not scores.overall.found:
        note("None was found; check that the table names its files and ids as matches.csv does.")


def _shown(figure: float | None, decimals: int) -> str:
    return "-" if figure is None else f"{figure:.{decimals}f}"
