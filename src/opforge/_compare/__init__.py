"""What changed between revisions and catalogs, and what that means for a model."""
