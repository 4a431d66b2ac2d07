"""Refocusing: the camera, RefocusNet and the all-views engine."""
