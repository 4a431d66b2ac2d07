"""A disparity map as a file of numbers, a picture or a point cloud."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from lfviewer.errors import InputError
from lfviewer.export import DEPTH_KINDS, DepthKind, Summary
from lfviewer.export.colourmap import colourise, nearness
from lfviewer.export.targets import Exportable, checked_target
from lfviewer.focus.camera import Camera
from lfviewer.formats.depth_maps import SCALE_KEYS
from lfviewer.formats.images import write_image
from lfviewer.formats.pfm import write_pfm
from lfviewer.jobs import Job, portion
from lfviewer.lightfield import Calibration
from lfviewer.outputs import atomic_output
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_float, to_integer
from lfviewer.scores import depth_scores

_SUFFIXES = {kind: sum(entry[-1].values(), ()) for kind, entry in DEPTH_KINDS.items()}
_VERTEX = np.dtype([("position", "<f4", 3), ("colour", "u1", 3)])
# Without calibration: a normal lens, with the farthest surface this many times the nearest's way.
_ASSUMED_DEPTH_RATIO = 1.8


def depth_file_job(
    lf: Exportable,
    path: str | Path,
    kind: DepthKind | None = None,
    *,
    view: tuple[int, int] | None = None,
    weights: str | Path | None = None,
    disparity: np.ndarray | None = None,
    overwrite: bool = False,
) -> Job[Path]:
    """Write `disparity`, or else an estimate. With no `kind`, the first that fits the suffix."""
    if kind not in (None, *_SUFFIXES):
        raise InputError(f"the kind must be one of {', '.join(_SUFFIXES)}, not {kind!r}")
    pipeline = Pipeline.of(lf, disparity).with_weights(depth=weights)
    allowed = _SUFFIXES[kind] if kind else dict.fromkeys(sum(_SUFFIXES.values(), ()))
    path = checked_target(path, allowed, overwrite, pipeline)
    kind = kind or next(k for k, ends in _SUFFIXES.items() if path.suffix.lower() in ends)
    depth = yield from portion(pipeline.view_disparity_job(view), 0, 0.9)
    disparity, outline = depth.disparity, pipeline.outline
    summary = "disparity from {:.2f} (far) to {:.2f} (near)".format(*depth.span)
    is_centre = view is None or tuple(view) == outline.centre
    if is_centre and outline.ground_truth is not None and np.isfinite(outline.ground_truth).any():
        scores = depth_scores(disparity, outline.ground_truth)
        summary += "\nAgainst the ground truth: MSE×100 {:.3f}, {:.2f} % bad pixels".format(*scores)
    yield Summary(summary, 0.9)
    if kind in ("rgbd", "ply") and view and not is_centre:
        picture = to_float((yield from portion(pipeline.light_field_job(), 0.9, 0.9)).views[*view])
    elif kind in ("rgbd", "ply"):
        # The centre view, which is synthesised where the grid lacks it.
        sharp = pipeline.changed(camera=Camera(all_in_focus=True))
        picture = (yield from portion(sharp.picture_job(), 0.9, 0.9)).image
    if kind == "pfm":
        write_pfm(path, disparity, overwrite)
    elif kind == "colour":
        write_image(path, colourise(disparity), overwrite)
    elif kind == "rgbd":
        sides = np.hstack([picture, np.dstack([nearness(disparity)] * 3)])
        write_image(path, to_integer(sides, outline.views.dtype), overwrite)
    elif kind == "png16":
        _write(path, _encode_png16(disparity), overwrite)
    else:
        _write(path, _encode_ply(to_integer(picture), disparity, outline.calibration), overwrite)
    return path


def _encode_ply(
    picture: np.ndarray, disparity: np.ndarray, calibration: Calibration | None
) -> bytes:
    """One point for each uint8 pixel at a finite distance; y is up, and the camera faces −z."""
    height, width = disparity.shape
    if calibration:
        focal_length, distance = calibration.focal_length_px, calibration.metres(disparity)
    else:
        focal_length = 1.4 * max(height, width)
        distance = _ASSUMED_DEPTH_RATIO / (1 + (_ASSUMED_DEPTH_RATIO - 1) * nearness(disparity))
    y, x = np.nonzero(np.isfinite(distance))
    rays = [
        (x - (width - 1) / 2) / focal_length,
        ((height - 1) / 2 - y) / focal_length,
        -np.ones(len(x)),
    ]
    vertices = np.empty(len(x), _VERTEX)
    vertices["position"] = np.column_stack(rays) * distance[y, x, None]
    vertices["colour"] = picture[y, x]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment units: {'metres' if calibration else 'relative'}",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()


def _encode_png16(disparity: np.ndarray) -> bytes:
    """Black is the least disparity and white the greatest. Text chunks give the two."""
    far, near = float(disparity.min()), float(disparity.max())
    notes = PngInfo()
    for key, value in zip(SCALE_KEYS, (far, near), strict=True):
        notes.add_text(key, repr(value))
    encoded = BytesIO()
    levels = to_integer(nearness(disparity, (far, near)), np.uint16)
    Image.fromarray(levels).save(encoded, "PNG", pnginfo=notes)
    return encoded.getvalue()


def _write(path: Path, contents: bytes, overwrite: bool) -> None:
    with atomic_output(path, overwrite=overwrite) as draft:
        draft.write_bytes(contents)
