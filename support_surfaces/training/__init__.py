"""Rendered rooms, augmentation, fitting and metrics."""
