"""The script that `provider: reference` plays."""
