"""Signals derived from movement."""
