"""Pairing a take with its video."""

from pathlib import Path

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".ogv")
"""In order of preference."""


def video_beside(take: Path) -> Path | None:
    """The video in the take's folder that has its name, in any letter case: walk.mp4 or walk.c3d.mp4 for walk.c3d."""
    stems = (take.name.casefold(), take.stem.casefold())
    try:
        videos = [
            path
            for path in take.parent.iterdir()
            if path.stem.casefold() in stems and path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()
        ]
    except OSError:
        return None
    return min(videos, key=lambda v: (v.stem != take.stem, VIDEO_SUFFIXES.index(v.suffix.lower()), v), default=None)
