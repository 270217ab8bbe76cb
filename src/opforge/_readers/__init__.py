"""Each reader turns one kind of registry into a catalog."""
