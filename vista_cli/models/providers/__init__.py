"""The model APIs, one file each, and what they share."""
