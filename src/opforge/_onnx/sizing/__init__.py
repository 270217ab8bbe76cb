"""Writes inferred shapes into a model, and fixes its named sizes."""
