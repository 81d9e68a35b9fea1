"""A report's sentences on how its figures came about."""

from gemel.data import Dataset
from gemel.data.dataset import RANDOM
from gemel.evaluation.classifiers.leakage import Notify
from gemel.model import Model


def describe_method(train: Dataset, rows: int, repeats: int, *, tested: bool, pretrained_here: bool) -> str:
    """Return the report's sentence on how so many `rows` were scored."""
    if not rows:
        return (
            "Nothing was scored, because no row can be held out with its class left to learn from; "
            f"label several different {train.kind}s, of different groups, for each class."
        )
    fitted = "predicted by a classifier that was fitted, settings and all,"
    if tested:
        how = f"The {rows:,} test rows were {fitted} on the {len(train):,} training rows"
        seen = "the test rows were kept out of pretraining too"
    else:
        which = f"{'' if rows == len(train) else f'{rows:,} of '}the {len(train):,}"
        subject = f"Each of {which} labelled rows"
        if repeats > 1:
            subject = f"In each of {repeats} rounds of cross-validation, each of {which} rows"
        how = f"{subject} was {fitted} without that row's fold"
        seen = f"the held-out rows' {train.kind}s, but not their labels, were in pretraining"
    unknown = f"the model was pretrained beforehand, and may have seen these {train.kind}s"
    return f"{how}; {seen if pretrained_here else unknown}."


def describe_published(model: Model) -> list[str]:
    """Return a note for a teacher, and for each published model that stands beside another."""
    teacher = model.recipe and model.recipe.teacher
    notes = [f"The teacher was {teacher}; its own training counts as pretraining."] if teacher else []
    return notes + [
        f"The published model {each.shape.encoder} is used too; its own training counts as pretraining."
        for each in model.encoder.members
        if each.is_published and each.shape and each is not model.encoder
    ]


def note_skipped(train: Dataset, unlabelled: Dataset, notify: Notify) -> None:
    random = unlabelled.take(row for row, how in enumerate(unlabelled.drawn) if how == RANDOM)
    if skipped := len(set(random.keys) - set(train.keys)):
        notify(
            f"Rows that were drawn at random ({skipped:,}) have no label. If they were skipped for being "
            "hard, the score on the pile is too high; label them too."
        )
