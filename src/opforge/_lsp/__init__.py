"""The language server: a thin layer of protocol over `analysis`."""
