"""One episode's tools. The harness does not know who is playing."""
