"""The generators of the games."""
