"""Recognising a moist soil's scan, and estimating it as if it were dry."""
