"""Checking an output's name before any work is done."""

from collections.abc import Collection
from pathlib import Path

from lfviewer.errors import FileError
from lfviewer.formats.discovery import scene_of
from lfviewer.lightfield import LightField
from lfviewer.outputs import check_output


def check_file(path: Path, suffixes: Collection[str], overwrite: bool, *sources: Path) -> None:
    """Refuse a file that lacks one of `suffixes`, may not be written, or belongs to a source."""
    if path.suffix.lower() not in suffixes:
        raise FileError(path, f"the name must end in one of {', '.join(suffixes)}")
    if path.is_dir():
        raise FileError(path, "is a folder, not a file")
    for source in sources:
        check_output(path, overwrite=True, source=source)
        folder = (source if source.is_dir() else source.parent).resolve()
        if path.is_file() and path.resolve().is_relative_to(folder) and scene_of(path.resolve()):
            raise FileError(path, "belongs to a source light field, which is never replaced")
    check_output(path, overwrite=overwrite)


def checked_target(
    path: str | Path, suffixes: Collection[str], overwrite: bool, *fields: LightField
) -> Path:
    """`path`, once `check_file` has passed it for an export of `fields`."""
    path = Path(path).expanduser()
    check_file(path, suffixes, overwrite, *(lf.origin.path for lf in fields if lf.origin))
    return path
