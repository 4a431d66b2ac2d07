"""Checking an output's name before any work is done."""

from collections.abc import Collection
from pathlib import Path

from lfviewer.errors import FileError
from lfviewer.formats import protect_source
from lfviewer.lightfield import LightField
from lfviewer.outputs import check_output


def check_file(path: Path, suffixes: Collection[str], overwrite: bool, *sources: Path) -> None:
    """Refuse a file that lacks one of `suffixes`, may not be written, or belongs to a source."""
    if path.suffix.lower() not in suffixes:
        raise FileError(path, f"the name must end in one of {', '.join(suffixes)}")
    if path.is_dir():
        raise FileError(path, "is a folder, not a file")
    for source in sources:
        protect_source(path, source)
    check_output(path, overwrite=overwrite)


def checked_target(
    path: str | Path, suffixes: Collection[str], overwrite: bool, *fields: LightField
) -> Path:
    """`path`, once `check_file` has passed it for an export of `fields`."""
    path = Path(path).expanduser()
    check_file(path, suffixes, overwrite, *(lf.origin.path for lf in fields if lf.origin))
    return path
