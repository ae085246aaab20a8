"""What a lab does, in a folder for each thing that it names. Operations take a transaction and never commit."""
