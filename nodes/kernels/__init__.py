"""What leans on numba's internals."""
