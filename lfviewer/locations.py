"""Where shipped resources and the user's cache lie."""

import os
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path


def resource(*parts: str) -> Path:
    """A file or folder under resources/."""
    return Path(str(files("lfviewer_resources").joinpath(*parts)))


def cache_folder(name: str) -> Path:
    """A folder for things that can be made again. `LFVIEWER_CACHE` moves them all."""
    return Path(os.environ.get("LFVIEWER_CACHE") or user_cache_path("lfviewer")) / name
