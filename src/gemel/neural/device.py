"""Device, precision, seed and threads of PyTorch. Its global settings are always put back afterwards."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch import Tensor
from torch.nn import functional

from gemel.errors import GemelError

WITHOUT_EMBEDDING_BAG = ("mps",)  # in PyTorch 2.6


def as_device(name: str) -> torch.device:
    """Return the device of that name. `auto` takes CUDA, else Apple's MPS, else the CPU."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0  # it also counts unusable ones
    counts = {"cuda": gpus, "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kind, _, number = name.partition(":")
    if name == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    if int(number or 0) >= counts[kind]:
        raise GemelError(f"PyTorch finds no device {name} here; choose the device auto or cpu.")
    return torch.device(name)


def precision_on(device: torch.device, precision: str = "auto") -> AbstractContextManager[None]:
    """Return an autocast context. `auto` takes bfloat16 where the hardware has it; emulating it is slower."""
    fast = precision == "bfloat16" or (precision == "auto" and _has_bfloat16(device))
    autocast: AbstractContextManager[None] = torch.autocast(device.type, torch.bfloat16, enabled=fast)
    return autocast


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the generators of the CPU and of `device`, and restore the program's own states afterwards."""
    kind = device.type if device else "cpu"
    with torch.random.fork_rng([] if kind == "cpu" else [device], device_type=kind):
        torch.default_generator.manual_seed(seed)
        if kind == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        elif kind == "mps":
            torch.mps.manual_seed(seed)
        yield


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """Limit PyTorch to `count` threads for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def embedding_bag(ids: Tensor, rows: Tensor, starts: Tensor, weights: Tensor | None = None) -> Tensor:
    """Return each bag's mean of `rows[ids]`, or its sum under `weights`, shape (bags, width)."""
    if rows.device.type not in WITHOUT_EMBEDDING_BAG:
        mode = "mean" if weights is None else "sum"
        return functional.embedding_bag(ids, rows, starts, mode=mode, per_sample_weights=weights)
    sizes = starts.diff(append=starts.new_tensor([len(ids)]))
    bags = torch.arange(len(starts), device=ids.device).repeat_interleave(sizes)
    shares = 1 / sizes[bags] if weights is None else weights
    return rows.new_zeros(len(starts), rows.shape[1]).index_add(0, bags, rows[ids] * shares[:, None])
