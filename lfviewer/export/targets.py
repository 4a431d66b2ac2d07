"""Checking an output's name before any work is done."""

from collections.abc import Collection
from pathlib import Path

from lfviewer.errors import FileError
from lfviewer.lightfield import LightField
from lfviewer.outputs import check_output


def check_suffix(path: Path, suffixes: Collection[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise FileError(path, f"the name must end in one of {', '.join(suffixes)}")
    if path.is_dir():
        raise FileError(path, "is a folder, not a file")


def checked_target(
    path: str | Path, suffixes: Collection[str], overwrite: bool, *fields: LightField
) -> Path:
    """`path`, if it has one of `suffixes`, may be written, and is no source of `fields`."""
    path = Path(path)
    check_suffix(path, suffixes)
    for lf in fields:
        check_output(path, overwrite=overwrite, source=lf.origin.path if lf.origin else None)
    return path
