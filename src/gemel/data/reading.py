"""What the user can say about how their files are read."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from gemel.errors import GemelError, warn

Unit = Literal["auto", "file", "line", "paragraph"]


@dataclass(frozen=True)
class Schema:
    """The columns that a table was read by. A classifier saves them, so that later files need no flags."""

    text: tuple[str, ...] = ()
    """The columns of the texts, or the one that names the images or sounds."""
    labels: tuple[str, ...] = ()
    set: str | None = None
    visit: str | None = None
    tags: bool = False
    """Whether the label column holds tags."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Settings for reading. The defaults find everything by the usual names and signs."""

    text: tuple[str, ...] = ()
    """The text columns, joined by a blank line. One may be given as a string."""
    label: str | tuple[str, ...] | None = None
    """The label column, or several."""
    tags: str | None = None
    """In place of `label`, a column whose cells hold any number of tags."""
    sheet: str | None = None
    encoding: str | None = None
    document: Unit = "auto"
    """One document of plain text. `auto` is a file inside a folder, and a line of a file named directly."""
    notify: Callable[[str], None] = warn
    """Is told what may be wrong but does not stop the work."""
    set: str | None = None
    """The column that names each row's set. With no such column, `file` and `folder` make those the sets."""
    path: str | None = None
    """The column that holds the files of images or sounds, or in a data frame the items."""
    skip_bad: bool = False
    """Whether to go on without the images or sounds that cannot be read."""
    visit: str | None = None
    """The column that says to which of its set's visits a row belongs."""
    meta: tuple[str, ...] = ()
    """The columns that a classifier learns from beside the items."""
    raw_labels: bool = False
    """Whether each label cell is a class as it stands, with none merged or refused."""
    remembered: Schema = field(default_factory=Schema)
    """Columns to prefer in the tables that have them, such as those that a classifier was fitted on."""
    least_size: tuple[int, int] = (0, 0)
    """The width and height that a model's crop box needs. `skip_bad` goes on without smaller images."""
    stains: int | None = None
    """The channels that a model needs, or 0 for grey and colour. `skip_bad` goes on without other images."""
    as_stored: bool = False
    """For a model of format 1: each page of a TIFF is a frame, and DICOM slices follow their numbers."""

    @property
    def labels(self) -> tuple[str, ...]:
        names = self.tags or self.label
        return (names,) if isinstance(names, str) else names or ()

    def quiet(self) -> "Reading":
        """For a first look at files whose notices will be given when they are read."""
        return replace(self, notify=lambda message: None)

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", (self.text,) if isinstance(self.text, str) else tuple(self.text))
        if isinstance(self.label, list):
            object.__setattr__(self, "label", tuple(self.label))
        if self.tags and self.label not in (None, self.tags, (self.tags,)):
            raise GemelError("--tags and --label were both given; fit one classifier for each.")
        if self.document not in get_args(Unit):
            raise GemelError(f"--document is {self.document!r}; use auto, file, line or paragraph.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise GemelError(
                    f"The encoding {self.encoding!r} is unknown; use a name such as utf-8 or cp1252."
                ) from None


DEFAULT_READING = Reading()
