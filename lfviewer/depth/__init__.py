"""Disparity from a light field."""

from lfviewer.depth.estimate import estimate_depth

__all__ = ["estimate_depth"]
