"""What is on the screen at one moment, and the jobs that write it to files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lfviewer import formats
from lfviewer.export import DepthKind
from lfviewer.export.targets import checked_target
from lfviewer.focus.camera import Camera
from lfviewer.formats.images import SUFFIXES, write_image
from lfviewer.gui.model import engines
from lfviewer.gui.model.state import ExportOptions, Mode, State
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField, ViewIndex


@dataclass(frozen=True)
class Snapshot:
    lf: LightField
    camera: Camera
    disparity: np.ndarray | None
    compared: dict[str, LightField]
    """The light fields of a flicker check, by their labels."""
    options: ExportOptions
    view: ViewIndex | None
    """The view on show, if the picture is one."""
    peaking: bool
    device: str | None = None

    @classmethod
    def of(cls, state: State) -> "Snapshot":
        view = state.view if state.mode is Mode.VIEW else None
        disparity = state.depth.disparity if state.depth else None
        return cls(
            state.shown,
            state.camera,
            disparity,
            _compared(state),
            state.export_options,
            view,
            state.peaking,
        )

    def picture(self, path: Path) -> Job[Path]:
        if self.view is None:
            return (
                yield from self._shoot(engines.refocused.picture_job, path, peaking=self.peaking)
            )
        write_image(checked_target(path, SUFFIXES, True, self.lf), self.lf.views[self.view], True)
        return path

    def focal_stack(self, path: Path) -> Job[Path]:
        return self._shoot(engines.refocused.focal_stack_job, path)

    def focus_pull(self, path: Path) -> Job[Path]:
        return self._shoot(engines.refocused.focus_pull_job, path)

    def look_around(self, path: Path) -> Job[Path]:
        sharp = replace(self, camera=replace(self.camera, all_in_focus=True))
        return sharp._shoot(engines.refocused.look_around_job, path)

    def depth_file(self, path: Path, kind: DepthKind) -> Job[Path]:
        return engines.depth_files.depth_file_job(self.lf, path, kind, **self._common)

    def light_field(self, path: Path) -> Job[None]:
        return formats.save_job(self.lf, path, overwrite=True)

    def flicker_video(self, path: Path) -> Job[Path]:
        return engines.flicker.flicker_video_job(
            list(self.compared.values()),
            path,
            labels=list(self.compared) if len(self.compared) > 1 else (),
            route=self.options.route,
            compensate=self.options.compensate,
            **self._common,
        )

    def quilt(self, path: Path) -> Job[Path]:
        display, focus = self.options.display, self.camera.focus
        return engines.quilt.quilt_job(self.lf, path, display, focus=focus, **self._common)

    @property
    def _common(self) -> dict[str, Any]:
        # The user has agreed to any replacing before a job starts.
        return {"disparity": self.disparity, "overwrite": True}

    def _shoot(self, job: Any, path: Path, **extras: Any) -> Job[Path]:
        return job(self.lf, path, self.camera, device=self.device, **self._common, **extras)


def _compared(state: State) -> dict[str, LightField]:
    fields = {"Original": state.original}
    if state.result:
        results = state.fitting_results[-2 if state.export_options.two_results else -1 :]
        for result in results:
            fields[result.name + " (2)" * (result.name in fields)] = result.lf
    elif state.shown is not state.original:
        fields["Edited"] = state.shown
    return fields
