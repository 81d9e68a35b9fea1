"""Where and how PyTorch computes. Its global settings are only ever borrowed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from gemel.errors import GemelError


def as_device(name: str) -> torch.device:
    """`auto` takes CUDA, else Apple's MPS, else the CPU."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kind, _, number = name.partition(":")
    if name == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    if int(number or 0) >= counts[kind]:
        raise GemelError(f"PyTorch finds no device {name} here; choose the device auto or cpu.")
    return torch.device(name)


def precision_on(device: torch.device, precision: str = "auto") -> AbstractContextManager[None]:
    """`auto` multiplies in bfloat16 where the hardware has instructions for it; emulating them is slower."""
    fast = precision == "bfloat16" or (precision == "auto" and _has_bfloat16(device))
    autocast: AbstractContextManager[None] = torch.autocast(device.type, torch.bfloat16, enabled=fast)
    return autocast


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Initial weights and dropout follow from `seed`, and the program's own generators stay as they were."""
    on_cuda = [device] if device is not None and device.type == "cuda" else []
    with torch.random.fork_rng(on_cuda):
        torch.default_generator.manual_seed(seed)
        for each in on_cuda:
            with torch.cuda.device(each):
                torch.cuda.manual_seed(seed)
        yield


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
