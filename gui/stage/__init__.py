"""The full-screen stage."""
