"""Fitting and scoring the 3D detector."""
