"""Writing a light field so that it reads back identical."""

from pathlib import Path

from lfviewer.formats.images import encode_image
from lfviewer.jobs import Job, Progress, finish
from lfviewer.lightfield import LightField
from lfviewer.outputs import atomic_output, check_output


def save(lf: LightField, path: str | Path, overwrite: bool = False) -> None:
    finish(save_job(lf, path, overwrite))


def check_destination(lf: LightField, path: str | Path, overwrite: bool = False) -> None:
    """Refuse, before long work starts, what `save` would refuse."""
    check_output(Path(path), overwrite=overwrite, source=lf.origin and lf.origin.path)


def save_job(lf: LightField, path: str | Path, overwrite: bool = False) -> Job[None]:
    check_destination(lf, path, overwrite)
    with atomic_output(Path(path), overwrite=overwrite, folder=True) as draft:
        for done, (row, col) in enumerate(lf.valid_views()):
            file = draft / f"view_{row:02}_{col:02}.png"
            file.write_bytes(encode_image(file, lf.views[row, col]))
            yield Progress("Writing views", done / lf.valid.sum())
