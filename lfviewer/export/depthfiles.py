"""A disparity map as a file of numbers, a picture or a point cloud."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from lfviewer.errors import InputError
from lfviewer.export import DepthKind
from lfviewer.export.colourmap import colourise, nearness
from lfviewer.export.pointcloud import encode_ply
from lfviewer.export.targets import checked_target
from lfviewer.focus.allviews import AllViews
from lfviewer.focus.camera import Camera
from lfviewer.focus.renderer import disparity_job
from lfviewer.formats.images import write_image
from lfviewer.formats.pfm import write_pfm
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField
from lfviewer.outputs import atomic_output
from lfviewer.pixels import to_integer

DEPTH_SUFFIXES: dict[DepthKind, tuple[str, ...]] = {
    "pfm": (".pfm",),
    "png16": (".png",),
    "colour": (".png", ".jpg", ".jpeg"),
    "rgbd": (".png", ".jpg", ".jpeg"),
    "ply": (".ply",),
}


def depth_suffixes(kind: DepthKind | None) -> tuple[str, ...]:
    """The endings that a file of `kind`, or of any kind, may have."""
    if kind is None:
        return tuple(dict.fromkeys(end for ends in DEPTH_SUFFIXES.values() for end in ends))
    if kind not in DEPTH_SUFFIXES:
        raise InputError(f"the kind must be one of {', '.join(DEPTH_SUFFIXES)}, not {kind!r}")
    return DEPTH_SUFFIXES[kind]


def depth_file_job(
    lf: LightField,
    path: str | Path,
    kind: DepthKind | None = None,
    *,
    disparity: np.ndarray | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """Write `disparity`, or else an estimate. With no `kind`, the first that fits the suffix."""
    path = checked_target(path, depth_suffixes(kind), overwrite, lf)
    kind = kind or next(k for k, ends in DEPTH_SUFFIXES.items() if path.suffix.lower() in ends)
    disparity = yield from portion(disparity_job(lf, disparity), 0, 0.9)
    yield Progress("Writing the depth map", 0.9)
    if kind == "pfm":
        write_pfm(path, disparity, overwrite)
    elif kind == "colour":
        write_image(path, colourise(disparity), overwrite)
    elif kind == "rgbd":
        grey = np.dstack([nearness(disparity)] * 3)
        sides = np.hstack([_centre_picture(lf, disparity), grey])
        write_image(path, to_integer(sides, lf.views.dtype), overwrite)
    elif kind == "png16":
        _write(path, _encode_png16(disparity), overwrite)
    else:
        picture = to_integer(_centre_picture(lf, disparity))
        _write(path, encode_ply(picture, disparity, lf.calibration), overwrite)
    return path


def _centre_picture(lf: LightField, disparity: np.ndarray) -> np.ndarray:
    """The centre view, which is synthesised where the grid lacks it."""
    return AllViews(lf, disparity).render(Camera(all_in_focus=True))


def _encode_png16(disparity: np.ndarray) -> bytes:
    """Black is the least disparity and white the greatest. Text chunks give the two."""
    far, near = float(disparity.min()), float(disparity.max())
    notes = PngInfo()
    notes.add_text("disparity_black", repr(far))
    notes.add_text("disparity_white", repr(near))
    encoded = BytesIO()
    levels = to_integer(nearness(disparity, (far, near)), np.uint16)
    Image.fromarray(levels).save(encoded, "PNG", pnginfo=notes)
    return encoded.getvalue()


def _write(path: Path, contents: bytes, overwrite: bool) -> None:
    with atomic_output(path, overwrite=overwrite) as draft:
        draft.write_bytes(contents)
