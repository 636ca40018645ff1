"""AI GameStore: ten real-time browser games, scored against the human median."""
