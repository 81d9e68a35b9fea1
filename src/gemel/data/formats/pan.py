"""The layout of PAN's author profiling tasks: `ID.xml` for each author, and `truth.txt` beside them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gemel.data import limits
from gemel.data.decoding import joined_lines, read_lines
from gemel.data.files import NotTextError, format_ending, names_in
from gemel.data.formats.input_file import InputFile
from gemel.data.reading import Reading
from gemel.data.table import Record, Table
from gemel.errors import GemelError

Truth = Mapping[str, Mapping[str, str]]  # by author, the cells that the truth files give

TRUTH_NAME = re.compile(r"truth(?:[-_](\w+))?\.txt", re.IGNORECASE)
XML_ENDING = re.compile(r"\.xml.*", re.IGNORECASE)
SEPARATOR = ":::"
TRAITS = ("type", "gender")  # as PAN 2019 names them; other years' further fields are trait3 and so on
GENDERS = {"female", "male"}
_AUTHOR = re.compile(
    r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!(?!--)[^\[>]*+(?:\[.*?\])?\s*+>)*+<author[\s>]", re.DOTALL
)


def is_author(file: InputFile) -> bool:
    return file.ending == ".xml" and bool(_AUTHOR.match("\n".join(file.head)))


def author_folders(files: Iterable[Path], reading: Reading) -> set[Path]:
    """Return the folders that have an author among the `files`, however far down."""
    quiet, folders = reading.quiet(), set[Path]()
    for file in files:
        if format_ending(file) == ".xml" and file.parent not in folders:
            with suppress(GemelError):  # it is raised again when the file is read
                if is_author(InputFile(file, quiet, in_folder=True)):
                    folders.update(file.parents)
    return folders


def is_truth(path: Path) -> bool:
    return bool(TRUTH_NAME.fullmatch(path.name)) and any(map(XML_ENDING.search, names_in(path.parent)))


def read_author(file: InputFile) -> Table:
    """Return a table of one record, whose `texts` are the author's documents."""
    from gemel.data.safe_xml import parse_xml

    text = joined_lines(file.lines, limits.LONGEST_TEXT, file.name, "give the texts as a table")
    try:
        author = parse_xml(text.lstrip().encode(errors="replace"), file.name, "utf-8")
    except NotTextError as error:  # an author must not be passed over
        raise GemelError(str(error)) from None
    texts = ["".join(document.itertext()).strip() for document in author.iter("document")]
    cells = {"id": XML_ENDING.sub("", file.path.name), "lang": author.get("lang", ""), "texts": texts}
    return Table(file.name, tuple(cells), iter([Record(cells, 1)]), author=True)


def truth_in(folder: Path, reading: Reading) -> Truth:
    """Read a folder's truth files. `truth-train.txt` and `truth-dev.txt` also give the column `split`."""
    truth: dict[str, dict[str, str]] = {}
    names = names_in(folder)
    for path in map(folder.joinpath, names):
        if not (named := TRUTH_NAME.fullmatch(path.name)):
            continue
        for number, line in enumerate(read_lines(path, reading), 1):
            if not line.strip():
                continue
            author, *values = (field.strip() for field in line.split(SEPARATOR))
            if not values:
                raise GemelError(f"{path}, line {number} has no label; write it as ID:::human:::female.")
            traits = dict(zip(_trait_names(values), values, strict=False))
            known = truth.setdefault(author, {})
            if any(known.get(name, value) != value for name, value in traits.items()):
                raise GemelError(
                    f"{path}, line {number} gives {author!r} other labels than before; keep one."
                )
            known |= traits | ({"split": named[1]} if named[1] else {})
    present = {XML_ENDING.sub("", name) for name in names if XML_ENDING.search(name)}
    if absent := [author for author in truth if author not in present]:
        reading.notify(f"{folder}: {len(absent)} authors of the truth have no file, such as {absent[0]!r}.")
    return truth


def with_truth(table: Table, truth: Truth) -> Table:
    """Add the labels to an author's table. One whom the truth leaves out gets empty ones."""
    (record,) = table
    gaps = dict.fromkeys(next(iter(truth.values()), ()))
    cells = {**record.cells, **gaps, **truth.get(str(record.cells["id"]), {})}
    return Table(table.file, tuple(cells), iter([Record(cells, record.line)]), author=True)


def _trait_names(values: Sequence[str]) -> list[str]:
    known = TRAITS[1:] if values[0].lower() in GENDERS else TRAITS
    return [*known, *(f"trait{number}" for number in range(len(known) + 1, len(values) + 1))]
