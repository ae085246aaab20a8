"""Adding what was read to a data set."""
