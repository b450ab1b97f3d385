"""Batches, sweeps, records and the results folder."""
