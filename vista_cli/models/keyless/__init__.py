"""Players that are scripts, and need no key."""
