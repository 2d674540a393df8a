"""Whether a history can be believed: the guarantees, and the receipt."""
