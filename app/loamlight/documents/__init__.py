"""Printable documents, each one HTML file that needs no script and no other file."""
