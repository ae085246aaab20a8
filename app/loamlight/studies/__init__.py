"""The three studies' procedures, as plain functions of a lab's own pools."""
