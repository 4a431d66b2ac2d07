"""One refocused picture from one call."""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from lfviewer.focus.camera import Camera, Engine
from lfviewer.focus.patterns import choose_pattern
from lfviewer.focus.renderer import choose_engine, renderer_job
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    import torch

    from lfviewer.focus.network import NetworkRenderer

# Setting a network up takes as long as a frame, so each light field keeps its own between calls.
_IDLE_NETWORKS: "WeakKeyDictionary[LightField, tuple[object, NetworkRenderer]]" = (
    WeakKeyDictionary()
)


def refocus(
    lf: LightField,
    focus: float,
    engine: Engine = "refocusnet",
    device: "torch.device | str | None" = None,
    **controls: Any,
) -> np.ndarray:
    """The float32 (height, width, 3) picture, in 0..1, in which disparity `focus` is sharp.

    `controls` are the other fields of `Camera`.
    """
    camera = Camera(focus, engine, **controls)
    pattern = choose_pattern(lf)
    if pattern is None or choose_engine(lf, camera)[0] == "all-views":
        return finish(renderer_job(lf, [camera], device=device)).render(camera).image
    from lfviewer.focus.network import NetworkRenderer

    # The pixels are compared because the caller may have changed them in place.
    inputs = str(device), pattern, [lf.views[view].tobytes() for view in pattern.views]
    made_from, network = _IDLE_NETWORKS.pop(lf, (None, None))
    if network is None or made_from != inputs:
        network = NetworkRenderer(lf, device)
    picture = network.render(focus)
    _IDLE_NETWORKS[lf] = inputs, network
    return picture
