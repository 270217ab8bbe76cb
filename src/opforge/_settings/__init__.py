"""A project's `[tool.opforge]`."""
