"""What generated code and its samples share: signatures, safe names and layout."""
