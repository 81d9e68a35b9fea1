"""What the user can say about how their files are read."""

import codecs
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from gemel.errors import GemelError, GemelWarning

Unit = Literal["auto", "file", "line", "paragraph"]


def warn(message: str) -> None:
    warnings.warn(message, GemelWarning, stacklevel=2)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Settings for reading. The defaults find everything by the usual names and signs."""

    text: tuple[str, ...] = ()
    """The text columns, joined by a blank line. One may be given as a string."""
    label: str | tuple[str, ...] | None = None
    """The label column, or several."""
    sheet: str | None = None
    encoding: str | None = None
    document: Unit = "auto"
    """One document of plain text. `auto` is a file inside a folder, and a line of a file named directly."""
    usual_text: tuple[str, ...] = ()
    """Text columns to prefer where a table has them all, such as those that a classifier remembers."""
    notify: Callable[[str], None] = warn
    """Is told what may be wrong but does not stop the work."""
    set: str | None = None
    """The column that names each row's set. With no such column, `file` and `folder` make those the sets."""
    usual_set: str | None = None
    """The same, but only for the files that have it."""
    usual_labels: tuple[str, ...] = ()
    """Label columns to prefer where a table has them all."""
    path: str | None = None
    """The column that holds the files of images or sounds, or in a data frame the items."""
    skip_bad: bool = False
    """Whether to go on without the images or sounds that cannot be read."""
    visit: str | None = None
    """The column that says to which of its set's visits a row belongs."""
    meta: tuple[str, ...] = ()
    """The columns that a classifier learns from beside the items."""

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.label,) if isinstance(self.label, str) else self.label or ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", (self.text,) if isinstance(self.text, str) else tuple(self.text))
        if isinstance(self.label, list):
            object.__setattr__(self, "label", tuple(self.label))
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
