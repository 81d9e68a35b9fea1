"""A limit on the threads of BLAS, which the whole process shares, for fits that may overlap."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import ThreadpoolController


class BlasLimit:
    """A fit may lower the number of threads, never raise it. The last one to end puts it back."""

    def __init__(self) -> None:
        self._lock, self._fits, self._limits = Lock(), 0, ExitStack()

    @contextmanager
    def at_most(self, threads: int) -> Iterator[None]:
        blas = ThreadpoolController().select(user_api="blas")
        with self._lock:
            for library in blas.info():
                if library["num_threads"] > threads:
                    self._limits.enter_context(
                        blas.select(filepath=library["filepath"]).limit(limits=threads)
                    )
            self._fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._fits -= 1
                if not self._fits:
                    self._limits.close()


BLAS = BlasLimit()
