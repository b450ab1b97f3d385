"""The editor's logic, free of Qt."""
