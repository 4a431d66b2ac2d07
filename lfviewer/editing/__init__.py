"""The project: a source light field, its non-destructive edits and layers, and its file."""

from pathlib import Path

PROJECT_SUFFIX = ".lfproj"


def is_project(path: str | Path) -> bool:
    return Path(path).suffix.lower() == PROJECT_SUFFIX
