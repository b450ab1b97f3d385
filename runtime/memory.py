"""Garbage collection in the processes that Kinepatch starts."""

import gc


def collect_less_often() -> None:
    """Importing numba and matplotlib makes a million lasting objects, which Python would search again and again."""
    gc.set_threshold(50_000, 20, 20)
