"""The command line: thin commands over the API.

Commands import numpy, torch and Qt inside their functions, so that `--help` is instant.
"""

from lfviewer.cli.app import main

__all__ = ["main"]
