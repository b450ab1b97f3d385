"""The editor and its viewers. Only this package imports Qt."""
