"""From a config to the episodes that it plans, with the traces and the code of the user's that they need."""
