"""What `vista check` finds out before a run: conformance and the live probe."""
