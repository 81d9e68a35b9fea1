"""How kernels are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from gemel.table.kernels.caching import cached

Function = TypeVar("Function", bound=Callable[..., Any])
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]

# A bare 1.0 would turn a whole expression into float64.
ZERO, HALF, ONE, TWO, TINY = (np.float32(value) for value in (0, 0.5, 1, 2, 1e-12))

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Everything but "no NaN and no infinity", so that a run that diverges can be seen to.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "_nrt": False,  # no reference counts, which cost an atomic instruction for each array in each call
}


def compiled(function: Function) -> Function:
    """A part of a kernel, compiled along with its caller."""
    return cast(
        Function,
        numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function),
    )


def kernel(function: Function) -> Function:
    """A function that Python calls."""
    return cast(Function, cached(function, **_OPTIONS))


@contextmanager
def on_compiling(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if a kernel is not in the cache."""

    class Listener(event.Listener):
        announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
