"""What gemel raises and warns of when the user, not the program, has to act."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class GemelError(ValueError):
    """Bad input or settings. The message is one sentence that names the place and the remedy."""


class GemelWarning(UserWarning):
    """The work went on, but the result may not be what the user expects."""


def warn(message: str, stacklevel: int = 1) -> None:
    """Issue a `GemelWarning`. `stacklevel` counts from the caller, as that of `warnings.warn` does."""
    warnings.warn(message, GemelWarning, stacklevel=stacklevel + 1)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the imports of an extra: a missing package becomes an error that names the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise GemelError(
            f'This needs the package {error.name}; install it with pip install "gemel[{extra}]".'
        ) from error
