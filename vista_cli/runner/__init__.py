"""Many episodes: scheduling, the spending cap, continuing, progress."""
