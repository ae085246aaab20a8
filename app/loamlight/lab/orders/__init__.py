"""Orders: data sets that name a client and what to estimate, and end in a report."""
