"""Nodes, patches and their execution. It knows no body and no Qt."""
