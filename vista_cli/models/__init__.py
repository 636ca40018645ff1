"""The players: the contract, the API providers, the keyless scripts, and prices."""
