"""Reads and writes a model in any form, with its external data."""
