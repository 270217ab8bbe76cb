"""Moves a model to other opsets, and shows that it computes the same."""
