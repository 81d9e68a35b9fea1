"""The PyTorch engine: encoders with layers, their targets and losses. It needs the extra `neural`."""

from gemel.errors import needing

with needing("neural"):
    import torch  # noqa: F401
