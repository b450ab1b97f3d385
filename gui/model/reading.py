"""Reading a take in a way that outlasts an edit, since a video takes minutes to read."""

from collections.abc import Generator, Iterator

from ...runtime.engine.clocks import Arrival


class Reading:
    """Each pass over it starts with what earlier passes read, and reads on from there."""

    def __init__(self, stream: Generator[Arrival, None, None], most_bytes: int) -> None:
        self._stream, self._room = stream, most_bytes
        self._read: list[Arrival] = []
        self.can_resume = True
        """False once it has ended, failed, or grown too large to keep."""

    def __iter__(self) -> Iterator[Arrival]:
        yield from self._read
        try:
            for port, block in self._stream:
                self._room -= sum(array.nbytes for array in block.arrays().values()) if block else 0
                self._read.append((port, block))
                if self._room < 0:
                    self._forget()
                yield port, block
        except Exception:
            self._forget()
            raise
        self._forget()

    def close(self) -> None:
        self._forget()
        self._stream.close()

    def _forget(self) -> None:
        self.can_resume, self._read = False, []
