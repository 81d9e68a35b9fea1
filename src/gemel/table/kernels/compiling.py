"""How kernels are compiled, and Numba's cache of them made safe: a fault in it costs only a compilation."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name
from numba.core import event
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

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
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
# Numba renews a kernel when its own file changes, but not when a function that it calls does. It also
# numbers its files with no lock, so machines with one folder, or a kill after an upgrade, can mix them up.
_STAMP = hashlib.sha256(
    b"".join([*map(Path.read_bytes, _SOURCES), f"{numba.__version__} {get_host_cpu_name()}".encode()])
).hexdigest()[:8]


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
        except Exception:  # a file that a power cut has left in part can raise anything
            with suppress(OSError):
                self.flush()
            return None
        return found if found and tuple(found.signature.args) == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(sig, data)


def compiled(function: Function) -> Function:
    """Compile a part of a kernel, inlined into its caller."""
    return cast(
        Function,
        numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function),
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached beside the source, or else in the user's cache."""
    function.__qualname__ += f"_{_STAMP}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written to
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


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
