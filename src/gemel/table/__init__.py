"""The table engine: one row of numbers a token, trained by compiled kernels and read with NumPy alone."""

from gemel.table.encoder import TableEncoder

__all__ = ["TableEncoder"]
