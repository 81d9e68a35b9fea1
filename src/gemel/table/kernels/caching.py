"""Numba's cache of compiled kernels, made safe: whatever is wrong with it costs only a compilation."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import FunctionCache

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
# Numba renews a kernel when its own file changes, but not when a function that it calls does. It also
# numbers its files with no lock, so machines with one folder, or a kill after an upgrade, can mix them up.
_STAMP = hashlib.sha256(
    b"".join([*map(Path.read_bytes, _SOURCES), f"{numba.__version__} {get_host_cpu_name()}".encode()])
).hexdigest()[:8]


class _Cache(FunctionCache):  # type: ignore[misc]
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


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, cached beside the source or, failing that, in the user's cache folder."""
    function.__qualname__ += f"_{_STAMP}"
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no folder can be written to
        dispatcher._cache = _Cache(function)
    return dispatcher
