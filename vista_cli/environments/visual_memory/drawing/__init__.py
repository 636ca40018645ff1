"""What a frame shows, as plain data, and how that becomes pixels."""
