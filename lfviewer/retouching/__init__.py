"""Changing the scene itself: removing objects from all views, and correcting depth."""
