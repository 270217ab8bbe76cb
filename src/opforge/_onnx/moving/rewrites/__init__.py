"""Rewrites a node for another opset: small named patterns, and a driver that applies them."""
