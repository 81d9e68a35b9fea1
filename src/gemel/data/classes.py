"""From the label cells of files to classes: one spelling for each, and no cell that is not a class."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gemel.data.columns import matches
from gemel.data.dataset import Dataset
from gemel.data.labels import GAP_WORDS, Label, Tags, each_label, spelling_key
from gemel.data.reading import Reading
from gemel.data.table import listed
from gemel.data.tags import split_tags
from gemel.errors import GemelError

Locate = Callable[[object], str]  # the location of a label's first row

KEEP = "--raw-labels"
ALPHABET_PAIRS = 5  # where more letters occur in both cases, case is what the classes are about
NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d*)?(?:[.,]\d+)?(?:e[-+]?\d+)?(?<=\d)", re.IGNORECASE)  # 007 is a code
FEW_VALUES, MANY_DECIMALS = 10, 50
LIST_OF_TAGS = re.compile(r"""(?:\{"choices": *)?\[ *(['"]).*\1 *, *['"].*['"] *\]\}?""")
DELIMITED = re.compile(r"\.[ct]sv(\.\w+)?:\d+$", re.IGNORECASE)  # the location of a row in such a file
TAG_SEPARATORS = "#|;,"
NAME_SEPARATORS = "/+& "  # these also stand in the names of classes, as in "Science Fiction"


def as_classes(
    rows: Dataset, reading: Reading, known: Mapping[str, Sequence[Any]] | None = None
) -> dict[str, list[Any]]:
    """Each label column with one type, and one spelling for each class: a `known` one, or the commonest."""
    columns: dict[str, list[Any]] = {}
    for number, (name, cells) in enumerate(rows.labels.items()):
        given = None if known is None else _known_classes(name, number, known)
        has_tags = _has_tags(rows, name, reading, is_fitted=known is not None)
        labels = split_tags(cells, given or ()) if has_tags else [next(each_label([c]), None) for c in cells]

        def locate(label: object, labels: Sequence[Any] = labels) -> str:
            return rows.location(next(row for row, each in enumerate(labels) if label in each_label([each])))

        is_test = rows.is_test or [False] * len(rows)
        trained = Counter(each_label(each for each, test in zip(labels, is_test, strict=True) if not test))
        counts = Counter(each_label(labels))
        classes = given or _commonest_spellings(trained, counts, raw=reading.raw_labels)
        spellings = _respell(counts, classes, raw=reading.raw_labels)
        _report_spellings(spellings, locate, reading.notify)
        if has_tags:
            _report_empty_cells(rows, labels, reading.notify)
            columns[name] = [None if each is None else Tags(map(spellings.get, each)) for each in labels]
            continue
        if known is None and not reading.raw_labels:
            _refuse_continuous(counts, name, locate)
            _refuse_unlabelled_mark(Counter(spellings[each] for each in labels if each is not None), name)
            _refuse_joined(counts, name, locate, reading.notify)
        columns[name] = [None if each is None else spellings[each] for each in labels]
    return columns


def _has_tags(rows: Dataset, column: str, reading: Reading, *, is_fitted: bool) -> bool:
    """Whether the user or a classifier says so, or a list holds several labels. Lists of one are classes."""
    if reading.tags or (is_fitted and reading.remembered.tags):
        return True
    for row, cell in enumerate(rows.labels[column]):
        if isinstance(cell, Tags) and len(cell) > 1:
            place = rows.location(row)
            if is_fitted:
                raise GemelError(
                    f"{place} has several labels, but the classifier gives one; fit one with --tags."
                )
            if DELIMITED.search(
                rows.locations[rows.offsets[row]]
            ):  # there, every cell of tags needs the flag
                raise GemelError(
                    f"{place}: the cell {cell!r:.80} joins several labels; pass --tags {column}."
                )
            return True
    return False


def _report_empty_cells(rows: Dataset, labels: Sequence[Tags | None], notify: Callable[[str], None]) -> None:
    """Where no row says that it has no tags, the empty cells may have been meant to."""
    tagged = {name for name, each in zip(rows.names, labels, strict=False) if name and each is not None}
    empty = [
        row for row, each in enumerate(labels) if each is None and not (tagged and rows.names[row] in tagged)
    ]
    if empty and Tags() not in labels:
        notify(
            f"{rows.location(empty[0])}: rows with an empty cell of tags ({len(empty):,}) count as "
            "unlabelled; write [] where no tag applies."
        )


def _known_classes(name: str, number: int, known: Mapping[str, Sequence[Any]]) -> list[Any]:
    """Those of the column of this name, or else of this number."""
    column = next(iter(matches(name, list(known))), None) or list(known)[min(number, len(known) - 1)]
    return [each.item() if hasattr(each, "item") else each for each in known[column]]


def _commonest_spellings(trained: Counter[Any], counts: Counter[Any], *, raw: bool) -> list[Any]:
    """The training rows choose. Integers stay integers only if all their labels are."""
    ranked = [label for label, _ in (*trained.most_common(), *counts.most_common())]
    letters = {label for label in counts if isinstance(label, str) and len(label) == 1}
    is_alphabet = sum(each.islower() and each.upper() in letters for each in letters) > ALPHABET_PAIRS
    firsts: dict[str, Any] = {}
    for label in ranked:
        firsts.setdefault(str(label) if raw or is_alphabet else spelling_key(label), label)
    classes = list(firsts.values())
    return classes if all(isinstance(each, int) for each in classes) else list(map(str, classes))


def _respell(labels: Counter[Any], classes: Sequence[Any], *, raw: bool) -> dict[Any, Label]:
    """The class of each label. One that is written as a class is, is that class."""
    exact = {str(each): each for each in classes}
    alike = {} if raw else {spelling_key(each): each for each in reversed(classes)}
    return {label: exact.get(str(label), alike.get(spelling_key(label), str(label))) for label in labels}


def _report_spellings(spellings: Mapping[Any, Label], locate: Locate, notify: Callable[[str], None]) -> None:
    merged = defaultdict(list)
    for label, name in spellings.items():
        if str(label) != (str(name).lower() if isinstance(name, bool) else str(name)):
            merged[name].append(label)
        elif spelling_key(label) in GAP_WORDS:
            notify(
                f"{locate(label)}: the label {label!r} counts as a class; "
                "empty the cell if the row has no label."
            )
    for name, labels in merged.items():
        notify(
            f"{locate(labels[0])}: {listed(labels)} was read as the class {str(name)!r}; "
            f"{KEEP} keeps them apart."
        )


def _refuse_continuous(counts: Counter[Any], column: str, locate: Locate) -> None:
    """Measurements seldom repeat. The numbers of classes may not either, but they are dense and start low."""
    if len(counts) <= FEW_VALUES or not all(NUMBER.fullmatch(str(each)) for each in counts):
        return
    values = [float(str(each).replace(",", ".")) for each in counts]
    is_sparse = 2 * len(counts) > counts.total()
    if all(value.is_integer() for value in values):
        is_continuous = is_sparse and not (-1 <= min(values) <= FEW_VALUES and max(values) < 4 * len(values))
    else:
        singles = sum(count == 1 for count in counts.values())
        is_continuous = is_sparse or 4 * singles > len(counts) or len(counts) > MANY_DECIMALS
    if is_continuous:
        first = next(iter(counts))
        raise GemelError(
            f"{locate(first)}: the column {column!r} holds continuous numbers, such as {first}, with "
            f"{len(counts):,} different values in {counts.total():,} rows, but gemel predicts classes; sort "
            f"them into a few ranges, name another --label, or pass {KEEP} if each number is a class."
        )


def _refuse_unlabelled_mark(counts: Counter[Any], column: str) -> None:
    by_key = {spelling_key(label): count for label, count in counts.items()}
    marked = by_key.pop("-1", 0)
    if 2 * marked > counts.total() and {"0", "1"} <= by_key.keys() and all(map(str.isdecimal, by_key)):
        raise GemelError(
            f"{marked:,} of {counts.total():,} rows have -1 in the column {column!r}, which is how "
            "scikit-learn marks unlabelled rows; empty those cells if they have no label, "
            f"or pass {KEEP} if -1 is a class."
        )


def _refuse_joined(counts: Counter[Any], column: str, locate: Locate, notify: Callable[[str], None]) -> None:
    """A cell such as `billing#urgent` joins labels, but `C#` and a lone `Food, Drink` do not."""
    names = [each for each in counts if isinstance(each, str)]
    alone = set(map(spelling_key, counts))
    if all(re.fullmatch(r"\d+(,[05])?", name) for name in names):  # half stars, with a decimal comma
        return
    for separator in TAG_SEPARATORS + NAME_SEPARATORS:
        parts = {
            name: {spelling_key(each.strip()) for each in name.split(separator)} - {""} for name in names
        }
        uses = Counter(part for each in parts.values() for part in each)
        for name, own in parts.items():
            recur = separator != "," or all(uses[part] > 1 for part in own)
            is_joined = separator in TAG_SEPARATORS and len(own) > 1 and own & alone and recur
            if is_joined or LIST_OF_TAGS.fullmatch(name) or name == "[]":
                problem = "is an empty list of tags" if name == "[]" else "joins several labels"
                raise GemelError(
                    f"{locate(name)}: the cell {name!r:.80} {problem}; "
                    f"pass --tags {column} to learn each as a tag, or {KEEP} to keep such cells whole."
                )
            if len(own) > 1 and own <= alone:
                notify(f"{locate(name)}: {name!r} counts as one class, though its parts are classes too.")
                return
