"""What ranks tell each other. Every rank must make the same calls in the same order."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from gemel.errors import GemelError
from gemel.ranks.connection import patient_group, sendable, talking

Job = TypeVar("Job")
Result = TypeVar("Result")


class SharedError(GemelError):
    """One rank's error, raised by all."""


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # on this machine
    local_size: int = 1

    @staticmethod
    def started() -> "Ranks":
        """What the launcher's variables say, before any rank is reached."""
        if not {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
            return ALONE
        usual = {"RANK": 0, "WORLD_SIZE": 1, "LOCAL_RANK": 0, "LOCAL_WORLD_SIZE": 1}
        return Ranks(*(int(os.environ.get(name, value)) for name, value in usual.items()))

    @staticmethod
    def joined(distributed: bool = True) -> "Ranks":
        ranks = Ranks.started() if distributed else ALONE
        if ranks.size > 1:
            patient_group(ranks.local_rank)
        return ranks

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    @property
    def restarted(self) -> bool:
        """Whether torchrun has started the job again after a failure."""
        return any(self.gathered(self is not ALONE and os.getenv("TORCHELASTIC_RESTART_COUNT", "0") != "0"))

    def gathered(self, value: Result, *, patiently: bool = False) -> list[Result]:
        """Every rank's value, in the order of the ranks. Wait `patiently` after work of unequal length."""
        values = [value] * self.size
        if self.size > 1:
            with talking() as distributed:
                distributed.all_gather_object(
                    values, value, patient_group(self.local_rank) if patiently else None
                )
        return values

    def each(self, work: Callable[[], Result]) -> list[Result]:
        """Every rank's result. If one meets bad input, all raise its error."""
        if self.size == 1:
            return [work()]
        return [_opened(outcome) for outcome in self.gathered(_outcome(work), patiently=True)]

    def first(self, work: Callable[[], Result]) -> Result:
        """The first rank works, and all get its result or its error."""
        if self.size == 1:
            return work()
        outcomes = [_outcome(work) if self.is_first else None]
        with talking() as distributed:
            distributed.broadcast_object_list(outcomes, 0, patient_group(self.local_rank))
        result: Result = _opened(outcomes[0])
        return result

    def shared(
        self, work: Callable[[Job], Result], jobs: Iterable[Job], mark: Callable[[Job], Hashable]
    ) -> Iterator[Result]:
        """`map(work, jobs)`, with the jobs dealt out in turn. Their `mark`s must agree on all ranks."""
        if self.size == 1:
            yield from map(work, jobs)
            return
        remaining = iter(jobs)
        while True:
            some = list(islice(remaining, self.size))
            self.check_same(tuple(map(mark, some)))
            if not some:
                return
            yield from self.each(lambda: work(some[self.rank % len(some)]))[: len(some)]  # noqa: B023

    def check_same(self, value: object, what: str = "data") -> None:
        values = self.gathered(value, patiently=True)
        if odd := [rank for rank, other in enumerate(values) if other != values[0]]:
            raise SharedError(
                f"Rank {odd[0]} has other {what} than rank 0; give every rank the same command and files."
            )

    def add_up(self, values: Any) -> Any:
        """Replace a contiguous array or tensor by its sum over the ranks, and give it."""
        if self.size > 1:
            with talking() as distributed, sendable(values) as tensor:
                distributed.all_reduce(tensor)
        return values

    def copy_first(self, values: Any) -> None:
        """Replace an array or tensor by that of the first rank."""
        if self.size > 1:
            with talking() as distributed, sendable(values) as tensor:
                distributed.broadcast(tensor, 0)


ALONE = Ranks()


def _outcome(work: Callable[[], Result]) -> Result | SharedError:
    try:
        return work()
    except GemelError as error:
        return SharedError(str(error))


def _opened(outcome: Any) -> Any:
    if isinstance(outcome, SharedError):
        raise outcome
    return outcome
