"""Errors whose message is meant for the user."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches


class KinepatchError(Exception):
    """A failure that the user can understand and act on. It is shown without a traceback."""


class MissingDownloadError(KinepatchError):
    """A failure that a download would mend, if the user agrees to the question."""

    question: str

    def download(self, progress: Callable[[float], None]) -> None:
        raise NotImplementedError


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name: the near name, or else the choices."""
    by_lower = {choice.lower(): choice for choice in known}
    if near := get_close_matches(name.lower(), by_lower, n=1):
        return f" Did you mean '{by_lower[near[0]]}'?"
    return f" Choose from: {', '.join(by_lower.values())}." if 0 < len(by_lower) <= 12 else ""


def explain(error: BaseException) -> str:
    """The cause of any error, in one line."""
    if isinstance(error, KinepatchError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"{type(error).__name__}: {error}"
