"""Opening whatever holds a light field."""

import configparser
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfviewer.errors import FileError
from lfviewer.formats.files import children, read_bytes, suffix
from lfviewer.formats.images import SUFFIXES, read_image
from lfviewer.formats.pfm import read_pfm
from lfviewer.jobs import Job, Progress, finish
from lfviewer.lightfield import Calibration, LightField, Orientation, Origin


@dataclass(frozen=True)
class CentreView(Progress):
    """The centre view, ready before the others."""

    image: np.ndarray


class SeveralScenesError(FileError):
    """A folder or archive holds several light fields. Each of `scenes` can be opened."""

    def __init__(self, path: Path, scenes: list[Path]) -> None:
        super().__init__(path, f"holds {len(scenes)} light fields")
        self.scenes = scenes


def load(path: str | Path, orientation: Orientation | None = None) -> LightField:
    return finish(load_job(path, orientation))


def thumbnail(path: str | Path) -> np.ndarray:
    return next(step.image for step in load_job(path) if isinstance(step, CentreView))


def load_job(path: str | Path, orientation: Orientation | None = None) -> Job[LightField]:
    path = Path(path)
    families: dict[str, list] = {}
    for file in sorted(children(path), key=str):
        if suffix(file) in SUFFIXES:
            families.setdefault(re.sub(r"-?[\d.]+", "#", file.name), []).append(file)
    files = max(families.values(), key=len, default=[])
    side = math.isqrt(len(files))
    if side < 2 or side * side != len(files):
        raise FileError(path, "holds no light field")
    centre = read_image(files[side // 2 * (side + 1)])
    yield CentreView("Reading views", 0, centre)
    views = np.empty((side, side, *centre.shape), centre.dtype)
    for index, file in enumerate(files):
        views[divmod(index, side)] = read_image(file)
        yield Progress("Reading views", (index + 1) / len(files))
    truth, calibration = path / "gt_disp_lowres.pfm", None
    if (path / "parameters.cfg").exists():
        cfg = configparser.ConfigParser()
        cfg.read_string(read_bytes(path / "parameters.cfg").decode("utf-8-sig"))
        lens, rig = cfg["intrinsics"], cfg["extrinsics"]
        calibration = Calibration(
            float(lens["focal_length_mm"]) * max(centre.shape) / float(lens["sensor_size_mm"]),
            float(rig["baseline_mm"]) / 1000,
            float(rig["focus_distance_m"]),
        )
    return LightField(
        views,
        None,
        calibration,
        read_pfm(truth) if truth.exists() else None,
        Origin(path, "view folder"),
    )
