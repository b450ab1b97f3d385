"""The nodes that write files."""
