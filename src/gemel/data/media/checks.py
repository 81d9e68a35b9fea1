"""Checking an image or sound against the limits, and reporting all the bad ones at once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gemel.data.limits import LARGEST_FRAME, MOST_FRAMES, MOST_PIXELS, MOST_SAMPLES, MOST_SECONDS, MOST_STAINS
from gemel.data.media.items import Header, MediaItem
from gemel.errors import GemelError
from gemel.storage.disk import describe_error

FILES_SHOWN = 10
CAUSE_LENGTH_SHOWN = 160


class BadItemError(Exception):
    """Why one image or sound cannot be used, as a clause such as "it is empty"."""


@dataclass(frozen=True)
class BadItem:
    """An image or sound that cannot be used, with the message of its `BadItemError`."""

    item: MediaItem
    cause: str

    def __str__(self) -> str:
        line = f"{self.item.place}: {self.cause}"
        return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def check_size(header: Header) -> Header:
    """Return `header`, or raise if it is empty or passes a limit."""
    if header.frames and not header.height * header.width:
        raise BadItemError("it is empty")
    if header.rate and header.width > MOST_SECONDS * header.rate:
        raise BadItemError(f"it is longer than the limit of {MOST_SECONDS // 60} minutes")
    if header.rate and header.width > MOST_SAMPLES:
        raise BadItemError(f"its {header.width:,} samples pass the limit of {MOST_SAMPLES:,}")
    if header.frames > MOST_FRAMES:
        raise BadItemError(f"its frames pass the limit of {MOST_FRAMES:,}")
    if not header.rate and header.height * header.width > MOST_PIXELS:
        raise BadItemError(f"its {header.width} x {header.height} pixels pass the limit of {MOST_PIXELS:,}")
    return header


def check_channels(count: int) -> None:
    if count > MOST_STAINS:
        raise BadItemError(f"its {count:,} channels pass the limit of {MOST_STAINS}")


def has_channels(count: int, has_stains: bool, stains: int | None) -> bool:
    """Whether a model of so many `stains` reads such an image. 0 is for grey and colour, and None for any."""
    return count == stains if stains else stains is None or not has_stains or count == 3


def usual_stains(frames: Iterable[tuple[int, bool]]) -> int:
    """Return the stains of most frames, or 0 for grey and colour, from their channels and `has_stains`."""
    counts = Counter(count if has_stains else 0 for count, has_stains in frames)
    return max(counts, key=lambda count: (counts[count], count), default=0)


def describe_channels(count: int, stains: int | None) -> str:
    wanted = f"{stains} channels" if stains else "grey or colour images"
    return f"it has {count} channel{'s' * (count > 1)}, where the model reads {wanted}"


def check_bytes(size: int) -> None:
    if size > LARGEST_FRAME:
        raise BadItemError(f"it unpacks to more than the limit of {LARGEST_FRAME // 10**6:,} MB at once")


@contextmanager
def catch_decoder_errors() -> Iterator[None]:
    """Turn what a decoder raises on a damaged file, from KeyError to struct.error, into a BadItemError."""
    try:
        yield
    except (BadItemError, GemelError):
        raise
    except Exception as error:
        cause = " ".join(describe_error(error).split())
        raise BadItemError(f"it cannot be read ({cause[:CAUSE_LENGTH_SHOWN]})") from error


def report_bad_items(
    bad: Sequence[BadItem], notify: Callable[[str], None], *, skip: bool, any_good: bool
) -> None:
    """Refuse the bad files, or if they may be skipped list every one."""
    if bad and skip and any_good:
        notify(f"Skipped what cannot be used ({len(bad)}): {'; '.join(map(str, bad))}.")
    elif bad:
        more = f"; and {len(bad) - FILES_SHOWN} more" if len(bad) > FILES_SHOWN else ""
        them = "it" if len(bad) == 1 else "them"
        remedy = (
            f"repair or remove {them}, or pass --skip-bad" if any_good else "nothing else is left to read"
        )
        raise GemelError(f"Cannot use {'; '.join(map(str, bad[:FILES_SHOWN]))}{more}; {remedy}.")
