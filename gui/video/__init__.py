"""Rendering the origin as a video."""
