"""What an action did to the picture, worked out from pixels alone."""
