"""Scores, comparisons, the viewer and exports, all from the logs alone."""
