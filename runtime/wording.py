"""Counts and lists as they stand in a sentence."""

from collections.abc import Sequence

MOST_NAMED = 12


def counted(count: int, thing: str, plural: str = "") -> str:
    return f"{count:,} {thing if count == 1 else plural or thing + 's'}"


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def named(names: Sequence[str], most: int = MOST_NAMED, separator: str = ", ") -> str:
    """The first few of these names, and how many more there are."""
    return separator.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def capitalised(text: str) -> str:
    """A message as a sentence of its own. Later letters stay as they are, and so does a drive's letter."""
    return text if text[1:2] == ":" else text[:1].upper() + text[1:]
