"""Proposing what a table does not state: where its header is, the role of each column, and the quantity."""
