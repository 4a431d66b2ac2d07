"""What a pipeline starts from: a light field or a project, and a user's depth map."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from lfviewer import formats
from lfviewer.editing import is_project
from lfviewer.editing.edits import WHOLE_PICTURE, Edits
from lfviewer.editing.framing import Framing, carry_camera
from lfviewer.editing.layers import Asset, Layer
from lfviewer.editing.project import LOADED, UNDECIDED, Project, is_present
from lfviewer.errors import FileError, InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.resampling import resize, resize_map
from lfviewer.jobs import Job, Progress, Remark, with_cpu_fallback
from lfviewer.lightfield import LightField, Orientation, Origin
from lfviewer.pipeline.stages import Device, Pipeline

GROUND_TRUTH = "ground-truth"
BEFORE_NETWORK = Progress("Telling near from far", 0.0)
"""Yielded by `open_job` before it imports torch, which most light fields open without."""


class SourceError(FileError):
    """A project's light field is missing, or is not its own. Ask the user where it is."""

    def __init__(self, project: Project, cause: str, may_accept: bool = False) -> None:
        super().__init__(project.source or "", cause)
        self.project, self.may_accept = project, may_accept
        """Whether the light field that is there could be used all the same."""


def open_job(
    what: str | Path | Project,
    orientation: Orientation | None = None,
    device: Device = None,
    *,
    grid: tuple[int, int] | None = None,
    needs_source: bool = False,
) -> Job[Pipeline]:
    """The pipeline of a light field, a project file or a project.

    A painting that covers the whole picture stands in for a lost source, unless that is needed.
    """
    if not isinstance(what, Project):
        if not is_project(what):
            lf = yield from _source_job(what, orientation, grid, device)
            return Pipeline(lf, Project.of(lf, fingerprint=needs_source), device)
        from lfviewer.editing.project_file import read_project_job  # pydantic is slow to import

        what = yield from read_project_job(what)
    what = replace(what, grid=grid or what.grid)
    try:
        pipeline = yield from _project_job(what, device)
    except SourceError as error:
        paint = what.covering_paint
        if needs_source or not (paint and paint.complete):
            raise
        yield Remark(f"{error}. The project's painting covers the picture, and is used alone.")
        number = next(n for n, one in enumerate(what.paintings, 1) if one.effect is paint)
        alone = replace(painting_alone(what, number), device=device)
        return alone.changed(edits=Edits(tone=what.edits.tone.since(paint.made_with.tone)))
    if orientation is None:
        return pipeline
    return pipeline.with_project(pipeline.project.reoriented(orientation))


def painting_alone(project: Project, number: int) -> Pipeline:
    """The finished views of a project's painting, counted from 1. They need no source."""
    paints = [layer.paint for layer in project.paintings]
    paint = paints[number - 1] if 0 < number <= len(paints) else None
    if not (paint and paint.views and paint.finished):
        raise InputError(f"the project has no painting {number} with a finished view")
    views, source, depth = paint.views.array, project.source, None
    # The origin keeps exports from replacing whatever is in the source's place.
    origin = Origin(source, "painting") if source and is_present(source) else None
    lf = LightField(views, paint.finished_mask(views.shape), origin=origin)
    LOADED[lf] = project
    if project.depth:
        grid = np.roll(lf.grid, paint.made_with.quarter_turns).tolist()
        framing = Framing.nominal(paint.made_with, (*grid, *project.depth.array.shape))
        depth = Asset.of(
            resize_map(framing.depth(DepthMap(project.depth.array)).disparity, lf.view_shape)
        )
    camera = carry_camera(project.camera, *map(Framing.nominal, (project.edits, paint.made_with)))
    return Pipeline(lf, Project(None, camera=camera, depth=depth, sharpening=project.sharpening))


def load_depth_job(pipeline: Pipeline, path: str | Path) -> Job[Pipeline]:
    """`pipeline` with the depth map in a file, or with `GROUND_TRUTH`."""
    if str(path) == GROUND_TRUTH:
        if (truth := pipeline.source.ground_truth) is None:
            raise InputError("this light field has no ground truth")
        return pipeline.changed(depth=Asset.of(formats.fit_disparity(truth, pipeline.source)))
    stored = formats.read_disparity(path)
    if pipeline.is_framed_like(stored.values) and pipeline.edits.crop != WHOLE_PICTURE:
        yield from pipeline.estimate_job()  # it stays outside the crop
    try:
        fitted = pipeline.with_disparity(stored.values, has_scale=stored.has_scale, from_file=True)
        if stored.has_scale or not (levels := fitted.project.depth):
            return fitted
        estimate = yield from pipeline.changed(depth=None).estimate_job()
        return pipeline.changed(depth=Asset.of(formats.scale_to(levels.array, estimate.disparity)))
    except InputError as error:
        raise FileError(path, str(error)) from error


def _source_job(
    path: str | Path, orientation: Orientation | None, grid: tuple[int, int] | None, device: Device
) -> Job[LightField]:
    """Where no occlusion tells near from far, the depth network may."""
    lf = yield from formats.load_job(path, orientation, grid)
    if not (lf.origin and lf.origin.undecided):
        return lf
    yield BEFORE_NETWORK
    from lfviewer.depth.handedness import inside_out_job

    is_inside_out = yield from with_cpu_fallback(partial(inside_out_job, lf), device)
    if is_inside_out is None:
        return lf
    reason = "the depth network tells near from far"
    origin = replace(lf.origin, orientation_reason=reason, undecided=False)
    if is_inside_out:
        origin = replace(origin, orientation=formats.inside_out(lf))
        lf = formats.turn_in_place(lf, Orientation(reverse_rows=True, reverse_columns=True))
    return replace(lf, origin=origin)


def _own_source_job(project: Project, path: Path, device: Device) -> Job[LightField]:
    """A saved project opens even where detection has changed since it was made."""
    job = partial(_source_job, path, project.orientation, device=device)
    if project.grid or not project.revision:
        return (yield from job(project.grid))
    stored = painted = _painted_grid(project)
    if painted and project.orientation and project.orientation.swap_axes:
        stored = painted[1], painted[0]
    try:
        source = yield from job(None)
    except formats.NotALightFieldError as error:
        if not (grid := stored or error.grid):
            raise
        return (yield from job(grid))
    if painted and painted != source.grid and math.prod(painted) == source.valid.size:
        return (yield from job(stored))
    return source


def _painted_grid(project: Project) -> tuple[int, int] | None:
    """The source's grid, as a painting of all its views records it."""
    for paint in (layer.paint for layer in project.paintings):
        if paint and paint.views and paint.made_with.frame == Edits():
            rows, cols = paint.views.array.shape[:2]
            return (rows, cols) if paint.orientation == project.orientation else None
    return None


def _project_job(project: Project, device: Device) -> Job[Pipeline]:
    if project.source is None:
        from lfviewer.scenes import sample_job

        source, fingerprint = (yield from sample_job()), None
    else:
        fingerprint = _own_fingerprint(project, project.source)
        source = yield from _own_source_job(project, project.source, device)
        if origin := source.origin:
            project = replace(project, grid=origin.given_grid)
            if project.orientation and not project.orientation_chosen:
                origin = replace(origin, orientation_reason="the project records it")
                source = replace(source, origin=origin)
    if project.depth and project.depth.array.shape != source.view_shape:
        raise SourceError(project, "has views of another size than the project's depth map")
    if any(selection.pixels.array.shape != source.view_shape for selection in project.selections):
        raise SourceError(project, "has views of another size than the project's selections")
    pipeline = Pipeline(source, project, device)
    if source.origin and not project.orientation:
        pipeline = pipeline.changed(orientation=source.origin.orientation)
    for layer in project.paintings:
        pipeline = _checked_painting(pipeline, layer)
    return pipeline.changed(fingerprint=fingerprint)


def _own_fingerprint(project: Project, source: Path) -> str:
    if not is_present(source):
        raise SourceError(project, "is the project's light field, and has been moved or deleted")
    if project.fingerprint == UNDECIDED:
        cause = "differs from the light field where the project was made, and either may be its own"
        raise SourceError(project, cause, may_accept=True)
    try:
        found = formats.fingerprint(source)
    except FileError as error:
        raise SourceError(project, f"is the project's light field, but {error.cause}") from error
    if project.fingerprint not in (None, found):
        cause = "is not the light field that the project was made from"
        raise SourceError(project, cause, may_accept=True)
    return found


def _checked_painting(pipeline: Pipeline, layer: Layer) -> Pipeline:
    """Settle what a version 1 file leaves open, now that the source is at hand."""
    paint = layer.paint
    if not (paint and paint.views):
        return pipeline
    framing = pipeline.with_project(pipeline.project.beneath(paint)).framing
    views, origin = paint.views, pipeline.loaded.origin
    if views.array.shape[:4] != (*framing.grid, *framing.view_shape):
        is_quilt = origin and origin.format == formats.QUILT_FORMAT  # painted without its aspect
        if not is_quilt or views.array.shape[:2] != framing.grid:
            cause = "is not the light field that the project's paint is on"
            raise SourceError(pipeline.project, cause)
        stretched = [[resize(view, framing.view_shape) for view in row] for row in views.array]
        views = Asset.of(np.array(stretched))
    checked = paint.with_views(views, paint.finished_mask(framing.grid), framing.valid)
    checked = replace(checked, orientation=paint.orientation or pipeline.project.orientation)
    return pipeline.with_effect(paint, checked)
