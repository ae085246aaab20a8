"""Archives as training meets them: read once, remembered, and accounted for."""
