"""The window, and the only importer of Qt.

Widgets change the document and the `State`; controllers watch both, have the pipeline do the work
on other threads, and write the results back; widgets watch those and repaint.
"""

from pathlib import Path


def run(path: Path | None = None, sample: bool = False) -> int:
    """Show the window, with `path` or the sample opened if asked. Returns the exit status."""
    from lfviewer.gui.application import run_application

    return run_application(path, sample)
