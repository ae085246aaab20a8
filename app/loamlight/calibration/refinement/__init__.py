"""A few analyses of some samples improve the estimates of the others, with no new training."""
