"""Granger graphs: which joints drive which, and who is walking."""
