"""Fitting and measuring photo models."""
