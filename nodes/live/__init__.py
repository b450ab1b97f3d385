"""Live input and output."""
