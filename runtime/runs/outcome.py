"""What a run reports of each recording."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..blocks import Block, Recording
from ..patch import Port


@dataclass
class Outcome:
    """What became of one recording or, with a shared recording, of the work over all of them."""

    recording: Recording
    written: list[Path] = field(default_factory=list)
    error: str = ""
    frames: int = 0
    reused: bool = False
    """Its results were there already, and up to date."""
    tallies: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each performer, the figures for the corpus table."""
    staged: dict[str, Path] = field(default_factory=dict)
    """Where each file waits for its commit, by its name in the results folder."""
    displaced: list[Path] = field(default_factory=list)
    """For a whole run: where the files went that had to make way."""
    hashes: dict[Path, str] = field(default_factory=dict)
    handed_on: list[tuple[Port, Block]] = field(default_factory=list)
    """The blocks that the nodes over the whole data set are waiting for."""

    def fail(self, error: str) -> None:
        self.error, self.written, self.staged, self.tallies, self.reused = error, [], {}, {}, False
