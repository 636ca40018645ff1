"""From a YAML file to the list of episodes that it plans."""
