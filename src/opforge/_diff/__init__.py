"""Compares a catalog with a catalog. It knows nothing of graphs."""
