"""The Numba kernels. They allocate nothing, hold no lock and compute in float32 throughout."""
