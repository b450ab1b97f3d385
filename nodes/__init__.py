"""The built-in nodes, a folder a subject."""
