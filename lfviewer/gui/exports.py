"""What can be exported. Each export is made from a snapshot of what is on the screen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lfviewer import formats
from lfviewer.focus.camera import Camera
from lfviewer.gui import engines
from lfviewer.gui.dialogs import Kinds
from lfviewer.gui.state import ExportOptions, Mode, State
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField

_PICTURES = {"PNG": (".png",), "JPEG": (".jpg", ".jpeg"), "TIFF": (".tif", ".tiff")}
_PNG_OR_JPEG = {"PNG": (".png",), "JPEG": (".jpg", ".jpeg")}
_VIDEOS = {"H.264 video": (".mp4",), "Animated GIF": (".gif",)}
_FIELDS = {"Folder of views": (), "NumPy": (".npz",), "MATLAB": (".mat",), "Mosaic": (".png",)}


@dataclass(frozen=True)
class Snapshot:
    lf: LightField
    camera: Camera
    disparity: np.ndarray | None
    compared: dict[str, LightField]
    """The light fields of a flicker check, by their labels."""
    options: ExportOptions
    device: str | None = None

    @classmethod
    def of(cls, state: State) -> "Snapshot":
        camera = state.camera
        if state.mode is Mode.VIEW:
            camera = Camera(camera.focus, "all-views", aperture=0, viewpoint=state.viewpoint)
        disparity = state.depth.disparity if state.depth else None
        return cls(state.shown, camera, disparity, _compared(state), state.export_options)

    @property
    def common(self) -> dict[str, Any]:
        """What every job takes. The user has agreed to any replacing before one starts."""
        return {"disparity": self.disparity, "overwrite": True}


@dataclass(frozen=True)
class Export:
    title: str
    icon: str
    tip: str
    ending: str
    """Follows the light field's name in the name that is suggested."""
    kinds: Kinds
    job: Callable[[Snapshot, Path], Job[Any]]
    needs_depth: bool = False


def _compared(state: State) -> dict[str, LightField]:
    fields = {"Original": state.original}
    if state.result:
        results = state.fitting_results[-2 if state.export_options.two_results else -1 :]
        for result in results:
            fields[result.name + " (2)" * (result.name in fields)] = result.lf
    elif state.shown is not state.original:
        fields["Edited"] = state.shown
    return fields


def _refocused(name: str) -> Callable[[Snapshot, Path], Job[Path]]:
    return lambda shot, path: getattr(engines.refocused, name)(
        shot.lf, path, shot.camera, device=shot.device, **shot.common
    )


def _look_around(shot: Snapshot, path: Path) -> Job[Path]:
    sharp = replace(shot, camera=replace(shot.camera, all_in_focus=True))
    return _refocused("look_around_job")(sharp, path)


def _flicker(shot: Snapshot, path: Path) -> Job[Path]:
    return engines.flicker.flicker_video_job(
        list(shot.compared.values()),
        path,
        labels=list(shot.compared) if len(shot.compared) > 1 else (),
        route=shot.options.route,
        compensate=shot.options.compensate,
        **shot.common,
    )


def _quilt(shot: Snapshot, path: Path) -> Job[Path]:
    display, focus = shot.options.display, shot.camera.focus
    return engines.quilt.quilt_job(shot.lf, path, display, focus=focus, **shot.common)


def _depth_export(kind: Any, title: str, icon: str, tip: str, ending: str, kinds: Kinds) -> Export:
    def job(shot: Snapshot, path: Path) -> Job[Path]:
        return engines.depth_files.depth_file_job(shot.lf, path, kind, **shot.common)

    return Export(title, icon, tip, ending, kinds, job, needs_depth=True)


PICTURE = Export(
    "Picture", "view", "The refocused picture, or the view on show", "_refocused.png", _PICTURES,
    _refocused("picture_job"),
)  # fmt: skip
FLICKER = Export(
    "Flicker Check", "video", "A walk through the views, the original beside the result",
    "_flicker.mp4", _VIDEOS, _flicker,
)  # fmt: skip
QUILT = Export(
    "Looking Glass Quilt", "st-array", "Views from left to right, with the focus on the screen",
    ".png", _PNG_OR_JPEG, _quilt, needs_depth=True,
)  # fmt: skip

GROUPS: dict[str, list[Export]] = {
    "Camera": [
        PICTURE,
        Export(
            "Focal Stack", "stack", "Twelve pictures from far to near", "_stack",
            {"Folder of pictures": (), **_VIDEOS}, _refocused("focal_stack_job"),
        ),
        Export(
            "Focus Pull", "video", "A loop from far to near and back", "_pull.mp4", _VIDEOS,
            _refocused("focus_pull_job"),
        ),
        Export(
            "Look Around", "video", "A loop around the grid, all in focus", "_around.mp4", _VIDEOS,
            _look_around, needs_depth=True,
        ),
    ],
    "Depth": [
        _depth_export(
            "colour", "Coloured Depth", "depth", "As the panel shows it", "_depth.png", _PNG_OR_JPEG
        ),
        _depth_export(
            "pfm", "Disparity as PFM", "depth", "Exact values", "_disparity.pfm", {"PFM": (".pfm",)}
        ),
        _depth_export(
            "png16", "Disparity as 16-bit PNG", "depth", "White is nearest", "_disparity.png",
            {"PNG": (".png",)},
        ),
        _depth_export(
            "rgbd", "RGB-D", "compare", "The picture beside its depth", "_rgbd.png", _PNG_OR_JPEG
        ),
        _depth_export(
            "ply", "Point Cloud", "points", "One coloured point a pixel", ".ply", {"PLY": (".ply",)}
        ),
    ],
    "Light field": [
        Export(
            "Light Field", "uv-array", "All views as edited and painted, to open again", "_edited",
            _FIELDS, lambda shot, path: formats.save_job(shot.lf, path, overwrite=True),
        ),
        FLICKER,
        QUILT,
    ],
}  # fmt: skip
