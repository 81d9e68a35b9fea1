"""Reaching the other ranks through torch.distributed."""

import atexit
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any

from gemel.errors import GemelError, needing

# For a rank that prepares, pretrains or searches on its own. Within training, PyTorch's 30 minutes hold.
PATIENCE = timedelta(days=7)
SECONDS_BETWEEN_LOOKS, CAUSE_LENGTH_SHOWN = 0.02, 200


class LostRankError(GemelError):
    """Another rank no longer answers."""


@cache
def patient_group(local_rank: int) -> Any:
    """Connects, the first time. gloo carries what lies in main memory, and NCCL what lies on a GPU."""
    with needing("neural"):
        import torch
    with talking() as distributed:
        if not distributed.is_initialized():  # else the program has done so itself
            if on_gpus := torch.cuda.is_available() and distributed.is_nccl_available():
                torch.cuda.set_device(local_rank % torch.cuda.device_count())
            store, rank, size = next(distributed.rendezvous("env://"))
            store = distributed.PrefixStore(_fresh_name(store, rank, size), store)
            backend = "cpu:gloo,cuda:nccl" if on_gpus else "gloo"
            distributed.init_process_group(backend, store=store, rank=rank, world_size=size)
            atexit.register(distributed.destroy_process_group)
        return distributed.new_group(backend="gloo", timeout=PATIENCE)


def _fresh_name(store: Any, rank: int, size: int) -> str:
    """One for all ranks, and new after each restart.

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
        time.sleep(SECONDS_BETWEEN_LOOKS)
    return own


@contextmanager
def talking() -> Iterator[Any]:
    """Gives `torch.distributed`, whose every failure is a RuntimeError."""
    from torch import distributed

    try:
        yield distributed
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0].rpartition(".cc:")[2].lstrip("0123456789] ")
        raise LostRankError(
            f"Another rank has ended or cannot be reached ({cause.partition('. ')[0][:CAUSE_LENGTH_SHOWN]}); "
            "start the job again, with --resume to train on, or let torchrun do so with --max-restarts."
        ) from error


@contextmanager
def sendable(values: Any) -> Iterator[Any]:
    """A tensor that a backend can carry. What happens to it happens to `values`."""
    import torch

    own = torch.as_tensor(values).detach()
    tensor = (own if own.is_cuda else own.cpu()).contiguous()
    yield tensor
    if tensor is not own:
        own.copy_(tensor)
