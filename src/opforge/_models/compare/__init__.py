"""Whether two models compute the same, and what differs in them."""
