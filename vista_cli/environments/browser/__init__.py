"""Web games in Chromium, on a clock that the runner drives."""
