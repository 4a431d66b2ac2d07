"""Paints the built-in styles. `python -m lfviewer.style.studio FOLDER` writes them anew."""
