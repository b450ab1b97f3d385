"""Qualities of movement."""
