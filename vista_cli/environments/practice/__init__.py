"""Three small arcengine games that need no download."""
