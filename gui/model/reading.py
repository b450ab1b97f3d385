"""Reading a take in a way that outlasts an edit, since a video takes minutes to read."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from ...runtime.engine.clocks import Arrival

_PATIENCE = 0.05


class Reading:
    """Each pass over it starts with what earlier passes read, and reads on from there."""

    def __init__(self, stream: Generator[Arrival, None, None], most_bytes: int) -> None:
        self._stream, self._room = stream, most_bytes
        self._read: list[Arrival] = []
        self._thread = ThreadPoolExecutor(1, "reader")
        self._coming = self._thread.submit(next, stream, None)
        self.can_resume = True
        """False once it has ended, failed, or grown too large to keep."""

    def arrivals(self, waiting: Callable[[], None]) -> Iterator[Arrival]:
        """`waiting` is called every so often while a block is slow to come. It may raise, to end the pass."""
        yield from self._read
        while True:
            while not wait([self._coming], _PATIENCE).done:
                waiting()
            if self._coming.exception() or not (arrival := self._coming.result()):
                self._forget()
                self._coming.result()  # Raises the failure, if that was the reason.
                return
            self._coming, block = self._thread.submit(next, self._stream, None), arrival[1]
            self._room -= sum(array.nbytes for array in block.arrays().values()) if block else 0
            self._read.append(arrival)
            if self._room < 0:
                self._forget()
            yield arrival

    def close(self) -> None:
        self._forget()
        self._thread.shutdown()
        self._stream.close()

    def _forget(self) -> None:
        self.can_resume, self._read = False, []
