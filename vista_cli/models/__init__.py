"""The players: three API providers and two that need no key."""
