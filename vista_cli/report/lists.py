"""Lists in sentences."""

from collections.abc import Iterable


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few, and how many more there are."""
    every = [str(name) for name in names]
    shown = ", ".join(every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"
