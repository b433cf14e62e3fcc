"""The 2D stages."""
