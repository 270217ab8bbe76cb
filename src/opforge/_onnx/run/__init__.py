"""Runs models: the engines, the inputs, and how far apart two results are."""
