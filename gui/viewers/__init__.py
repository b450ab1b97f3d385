"""Widgets that show what a port carries."""
