"""What every export begins with, and those that need no more: a mask and the light field."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from lfviewer import formats
from lfviewer.errors import FileError
from lfviewer.formats.images import write_image
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField
from lfviewer.outputs import check_output
from lfviewer.pipeline import Pipeline

Exportable = LightField | Pipeline
"""What is exported: a bare light field, or what a project shows."""


def checked_target(
    path: str | Path, suffixes: Collection[str], overwrite: bool, *pipelines: Pipeline
) -> Path:
    """Refuse a file that lacks one of `suffixes`, may not be written, or belongs to a source."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in suffixes:
        raise FileError(path, f"the name must end in one of {', '.join(suffixes)}")
    if path.is_dir():
        raise FileError(path, "is a folder, not a file")
    for origin in filter(None, (pipeline.loaded.origin for pipeline in pipelines)):
        formats.protect_source(path, origin.path)
    check_output(path, overwrite=overwrite)
    return path


def mask_job(
    lf: Exportable, mask: np.ndarray, path: str | Path, *, overwrite: bool = False
) -> Job[Path]:
    path = checked_target(path, (".png",), overwrite, Pipeline.of(lf))
    yield Progress("Writing the mask", 0)
    write_image(path, mask, overwrite)
    return path


def light_field_job(lf: Exportable, path: str | Path, *, overwrite: bool = False) -> Job[Path]:
    pipeline = Pipeline.of(lf)
    formats.check_destination(pipeline.outline, path, overwrite)
    edited = yield from portion(pipeline.light_field_job(), 0, 0.6)
    yield from portion(formats.save_job(edited, path, overwrite), 0.6, 1)
    return Path(path)
