"""Reading archives, caching their models, and reporting what was borrowed from them."""
