"""Disparity from a light field."""
