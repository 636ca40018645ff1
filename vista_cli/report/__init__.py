"""Scores, comparisons and exports, all from the logs alone."""
