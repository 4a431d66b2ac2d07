"""What a project shows, with no window."""

import numpy as np

from lfviewer.editing.apply import apply_edits_job, edit_disparity
from lfviewer.editing.project import Project
from lfviewer.focus.renderer import renderer_job
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField


def light_field_job(
    project: Project, source: LightField, device: str | None = None
) -> Job[LightField]:
    """`source` as the project has edited and painted it. A stylisation is finished first."""
    painted = project.stylisation
    if painted is None:
        return (yield from apply_edits_job(source, project.edits, device=device))
    so_far = painted.light_field(source)
    if painted.finished[so_far.valid].all():
        return so_far

    from lfviewer.style import stylize_job

    disparity = yield from _disparity_job(source, device)
    edited = yield from apply_edits_job(source, project.edits, disparity)
    return (
        yield from stylize_job(
            edited,
            painted.style,
            painted.options,
            edit_disparity(disparity, source, project.edits),
            resume=(painted.views, painted.finished),
        )
    )


def picture_job(project: Project, source: LightField, device: str | None = None) -> Job[np.ndarray]:
    """The float32 picture that the project's camera takes."""
    lf = yield from light_field_job(project, source, device)
    renderer = yield from renderer_job(lf, [project.camera], device=device)
    return renderer.render(project.camera).image


def _disparity_job(source: LightField, device: str | None) -> Job[np.ndarray]:
    from lfviewer.depth.estimate import depth_job

    return (yield from depth_job(source, device=device)).disparity
