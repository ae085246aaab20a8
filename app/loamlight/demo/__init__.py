"""`loamlight demo`."""
