"""Making, recording and finding predictions."""
