"""Pairing a take with its video, as the ELAN export does."""

from ...nodes.evidence.videos import video_beside

__all__ = ["video_beside"]
