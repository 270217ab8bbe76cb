"""What follows from one node: the types, shapes and small constants of its results."""
