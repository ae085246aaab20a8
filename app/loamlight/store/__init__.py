"""What Loamlight keeps, and the operations on it. Each takes a `Work` (one transaction) and never commits."""
