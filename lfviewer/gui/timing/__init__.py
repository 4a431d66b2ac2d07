"""Times the real window: `python -m lfviewer.gui.timing PATH`."""
