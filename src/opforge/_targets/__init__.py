"""Each target turns a catalog into paths and contents."""
