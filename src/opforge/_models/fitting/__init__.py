"""What `migrate` does to a model, and `impact` to a copy of it."""
