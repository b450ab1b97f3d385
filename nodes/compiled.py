"""How the inner loops are compiled, and spread over the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba, cached on disk. Kernels release the GIL and divide by zero as NumPy does."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", **options)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, thread_name_prefix="kernel")


def in_parallel(work: Callable[..., None], count: int, *arguments: Any, least: int = 256) -> None:
    """Call `work(start, stop, *arguments)` over `count` items, with at least `least` of them on each core.

    Plain threads, because numba's own pool may not be entered from two threads and is slow to start.
    """
    shares = min(numba.config.NUMBA_NUM_THREADS, count // least)
    if shares < 2:
        work(0, count, *arguments)
        return
    first, *rest = pairwise(count * share // shares for share in range(shares + 1))
    others = [_pool().submit(work, *span, *arguments) for span in rest]
    work(*first, *arguments)
    for other in others:
        other.result()
