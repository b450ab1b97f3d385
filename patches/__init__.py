"""The shipped patches, as data."""
