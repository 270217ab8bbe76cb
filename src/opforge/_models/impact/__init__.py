"""What moving a model to other opsets, or to a runtime, means for it."""
