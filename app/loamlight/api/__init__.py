"""The HTTP API: thin routes over the store's operations."""
