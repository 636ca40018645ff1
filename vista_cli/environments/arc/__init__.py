"""ARC-AGI-3, played locally."""
