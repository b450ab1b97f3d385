"""The editor's window and its panels."""
