"""Refocusing: the camera, RefocusNet and the all-views engine."""

from typing import TYPE_CHECKING, Any

from lfviewer.focus.camera import Camera, Engine

if TYPE_CHECKING:
    import numpy as np

    from lfviewer.lightfield import LightField

__all__ = ["Camera", "refocus"]


def refocus(
    lf: "LightField", focus: float, engine: Engine = "refocusnet", **controls: Any
) -> "np.ndarray":
    """The float32 (height, width, 3) picture, in 0..1, in which disparity `focus` is sharp.

    `controls` are the other fields of `Camera`. For many pictures, keep a `FocusRenderer`.
    """
    from lfviewer.focus.renderer import renderer_job
    from lfviewer.jobs import finish

    camera = Camera(focus, engine, **controls)
    return finish(renderer_job(lf, [camera])).render(camera).image
