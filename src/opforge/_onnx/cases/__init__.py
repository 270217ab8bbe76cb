"""Small, valid, seeded models of one node, made from the catalog. Start at `generate.py`."""
