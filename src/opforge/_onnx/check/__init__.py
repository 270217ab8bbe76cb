"""Finds the mistakes in a model or in an operator's body."""
