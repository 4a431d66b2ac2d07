"""The window, and the only importer of Qt.

Data goes round one loop. Widgets write the user's wishes into the `State`; controllers watch it,
have the work done on other threads, and write the results back; widgets watch it and repaint.
"""

from pathlib import Path


def run(path: Path | None = None, sample: bool = False) -> int:
    """Show the window, with `path` or the sample opened if asked. Returns the exit status."""
    from lfviewer.gui.application import run_application

    return run_application(path, sample)
