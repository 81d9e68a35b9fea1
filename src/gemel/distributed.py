"""Collective operations between the processes (ranks) that torchrun starts, over `torch.distributed`.

Every rank must make the same calls in the same order. A single process needs no PyTorch.
"""

import atexit
import os
import time
import uuid
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from gemel.errors import GemelError, needing

# For a rank that prepares, pretrains or searches on its own. Within training, PyTorch's 30 minutes hold.
LONG_TIMEOUT = timedelta(days=7)
POLL_SECONDS, CAUSE_LENGTH_SHOWN = 0.02, 200

Job = TypeVar("Job")
Result = TypeVar("Result")


class LostRankError(GemelError):
    """Another rank no longer answers."""


class SharedError(GemelError):
    """One rank's error, raised by all."""


@dataclass(frozen=True)
class Ranks:
    """This process's place among the ranks, and the collective operations between them."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0  # on this machine
    local_size: int = 1

    @staticmethod
    def from_environment() -> "Ranks":
        """Return the place that the launcher's variables name, without connecting."""
        if not {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
            return ALONE
        defaults = {"RANK": 0, "WORLD_SIZE": 1, "LOCAL_RANK": 0, "LOCAL_WORLD_SIZE": 1}
        return Ranks(*(int(os.environ.get(name, value)) for name, value in defaults.items()))

    @staticmethod
    def connect(distributed: bool = True) -> "Ranks":
        """Join the other ranks, if there are any and `distributed` is set, and return this one's place."""
        ranks = Ranks.from_environment() if distributed else ALONE
        if ranks.size > 1:
            _groups(ranks.local_rank)
        return ranks

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    @property
    def restarted(self) -> bool:
        """Whether torchrun has started the job again after a failure."""
        return any(self.all_gather(self is not ALONE and os.getenv("TORCHELASTIC_RESTART_COUNT", "0") != "0"))

    def all_gather(self, value: Result, *, long_wait: bool = False) -> list[Result]:
        """Return every rank's value, in the order of the ranks. Set `long_wait` after unequal work."""
        values = [value] * self.size
        if self.size > 1:
            groups = _groups(self.local_rank)
            with _communicating() as distributed:
                distributed.all_gather_object(values, value, groups.long_wait if long_wait else groups.cpu)
        return values

    def all_reduce(self, values: Any) -> Any:
        """Replace a contiguous array or tensor by its sum over the ranks, and return it."""
        if self.size > 1:
            with _communicating() as distributed, self._as_tensor(values) as (tensor, group):
                distributed.all_reduce(tensor, group=group)
        return values

    def broadcast(self, values: Any) -> None:
        """Replace an array or tensor by that of the first rank."""
        if self.size > 1:
            with _communicating() as distributed, self._as_tensor(values) as (tensor, group):
                distributed.broadcast(tensor, 0, group)

    def run_on_all(self, work: Callable[[], Result]) -> list[Result]:
        """Return every rank's result of `work`. If one meets bad input, all raise its error."""
        if self.size == 1:
            return [work()]
        return [_unwrap(outcome) for outcome in self.all_gather(_result_or_error(work), long_wait=True)]

    def run_on_first(self, work: Callable[[], Result]) -> Result:
        """Run `work` on the first rank alone. All ranks return its result or raise its error."""
        if self.size == 1:
            return work()
        outcomes = [_result_or_error(work) if self.is_first else None]
        with _communicating() as distributed:
            distributed.broadcast_object_list(outcomes, 0, _groups(self.local_rank).long_wait)
        result: Result = _unwrap(outcomes[0])
        return result

    def map(
        self, work: Callable[[Job], Result], jobs: Iterable[Job], key: Callable[[Job], Hashable]
    ) -> Iterator[Result]:
        """Yield `work` of each job, shared out round-robin. The jobs' `key`s must agree on all ranks."""
        if self.size == 1:
            yield from map(work, jobs)
            return
        remaining = iter(jobs)
        while True:
            some = list(islice(remaining, self.size))
            self.check_same(tuple(map(key, some)))
            if not some:
                return
            yield from self.run_on_all(lambda: work(some[self.rank % len(some)]))[: len(some)]  # noqa: B023

    def check_same(self, value: object, what: str = "data") -> None:
        """Raise on all ranks unless all have an equal `value`."""
        values = self.all_gather(value, long_wait=True)
        if odd := [rank for rank, other in enumerate(values) if other != values[0]]:
            raise SharedError(
                f"Rank {odd[0]} has other {what} than rank 0; give every rank the same command and files."
            )

    @contextmanager
    def _as_tensor(self, values: Any) -> Iterator[tuple[Any, Any]]:
        """Yield a tensor whose changes reach `values`, and the process group that can carry it."""
        import torch

        own = torch.as_tensor(values).detach()
        groups = _groups(self.local_rank)
        on_gpu = own.is_cuda and groups.own_gpus
        tensor = (own if on_gpu else own.cpu()).contiguous()
        yield tensor, None if on_gpu else groups.cpu
        if tensor is not own:
            own.copy_(tensor)


ALONE = Ranks()


class _Groups(NamedTuple):
    """Process groups over gloo, for what lies in main memory.

    The default group carries only what lies on a GPU: the user's script may have started it with NCCL alone.
    """

    cpu: Any
    long_wait: Any
    own_gpus: bool  # NCCL refuses ranks that share a GPU, so their tensors go through main memory


@cache
def _groups(local_rank: int) -> _Groups:
    """Return the process groups. The first call connects to the other ranks."""
    with needing("neural"):
        import torch
    with _communicating() as distributed:
        on_gpus = torch.cuda.is_available() and distributed.is_nccl_available()
        script_has_gpu = distributed.is_initialized() and torch.cuda.is_initialized()  # type: ignore[no-untyped-call]
        if on_gpus and not script_has_gpu:
            torch.cuda.set_device(local_rank % torch.cuda.device_count())
        if not distributed.is_initialized():
            store, rank, size = next(distributed.rendezvous("env://"))
            store = distributed.PrefixStore(_agree_on_prefix(store, rank, size), store)
            backend = "cpu:gloo,cuda:nccl" if on_gpus else "gloo"
            distributed.init_process_group(backend, store=store, rank=rank, world_size=size)
            atexit.register(distributed.destroy_process_group)
        cpu, has_own = distributed.new_group(backend="gloo"), [False] * distributed.get_world_size()
        distributed.all_gather_object(has_own, on_gpus and local_rank < torch.cuda.device_count(), cpu)
        return _Groups(cpu, distributed.new_group(backend="gloo", timeout=LONG_TIMEOUT), all(has_own))


def _agree_on_prefix(store: Any, rank: int, size: int) -> str:
    """Return a prefix for the store's keys that is the same on all ranks, and new after each restart.

    torchrun keeps its store over restarts, with the addresses of ranks that are gone, and its count of
    restarts differs between machines. So each rank asks under a random key, and the first answers.
    """
    own = uuid.uuid4().hex
    if rank:
        store.set(f"gemel/asking/{rank}", own)
        name: str = store.get(f"gemel/answer/{own}").decode()
        store.add(f"gemel/heard/{name}", 1)
        return name
    deadline = time.monotonic() + store.timeout.total_seconds()
    while store.add(f"gemel/heard/{own}", 0) < size - 1:
        if time.monotonic() > deadline:
            raise RuntimeError("not all ranks have started")
        for other in range(1, size):
            store.set(f"gemel/answer/{store.get(f'gemel/asking/{other}').decode()}", own)
        time.sleep(POLL_SECONDS)
    return own


@contextmanager
def _communicating() -> Iterator[Any]:
    """Yield `torch.distributed`, and turn its failures, all of them RuntimeErrors, into a LostRankError."""
    from torch import distributed

    try:
        yield distributed
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0].rpartition(".cc:")[2].lstrip("0123456789] ")
        raise LostRankError(
            f"Another rank has ended or cannot be reached ({cause.partition('. ')[0][:CAUSE_LENGTH_SHOWN]}); "
            "start the job again, with --resume to train on, or let torchrun do so with --max-restarts."
        ) from error


def _result_or_error(work: Callable[[], Result]) -> Result | SharedError:
    try:
        return work()
    except GemelError as error:
        return SharedError(str(error))


def _unwrap(outcome: Any) -> Any:
    if isinstance(outcome, SharedError):
        raise outcome
    return outcome
