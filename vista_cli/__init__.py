"""A benchmark runner for the VISTA agent harness."""

__version__ = "0.3.0"
