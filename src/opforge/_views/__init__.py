"""What targets share: pages, call signatures, safe names and doc text."""
