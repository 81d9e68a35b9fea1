"""The table engine: one row of numbers a token, trained by compiled kernels and read with NumPy alone."""
