"""Opening a view folder, orientation included, against reading its files in a plain loop."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from lfviewer.bench.figures import Figure, seconds
from lfviewer.formats import load, save
from lfviewer.formats.discovery import find_scenes
from lfviewer.formats.record import FILE_NAME
from lfviewer.lightfield import LightField


def measure(lf: LightField, device: str | None) -> Iterator[Figure]:
    with TemporaryDirectory() as scratch:
        folder = lf.origin.path if lf.origin else Path(scratch)
        files = _view_files(folder)
        if not files:
            folder = Path(scratch)
            save(lf, folder)
            (folder / FILE_NAME).unlink()  # so that the orientation has to be found
            files = _view_files(folder)
        yield Figure(
            f"Open {len(files)} views",
            1000 * seconds(lambda: load(folder), budget=2),
            "ms",
            "cv2.imread loop",
            1000 * seconds(lambda: [cv2.imread(file) for file in files], budget=2),
        )


def _view_files(folder: Path) -> list[str]:
    scenes = find_scenes(folder) if folder.is_dir() else []
    return [str(file) for scene in scenes if scene.views for file in scene.views.files]
