"""Worker processes, for games whose code may loop, exit or crash. They contain accidents, and are no sandbox."""
