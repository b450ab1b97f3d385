"""Skeletons, marker sets and synthetic performers."""
