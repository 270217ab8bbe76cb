"""Runs targets over a catalog, and writes their files."""
