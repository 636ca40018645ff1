"""A run and its episodes: the folder, continuing, the cap, and clusters."""
