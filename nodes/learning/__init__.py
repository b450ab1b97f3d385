"""Samples, their distances, and classifiers."""
