"""Replaying a finished ARC-AGI-3 run onto a scorecard of the official server."""
