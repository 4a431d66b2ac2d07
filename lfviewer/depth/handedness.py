"""Near told from far by the depth network, for fields whose occlusions left that undecided.

The network has only seen fields the right way round. At depth edges it is less confident of one
with both axes reversed, where the farther surface seems to hide the nearer.
"""

import math

import cv2
import numpy as np
import torch

from lfviewer.depth.network import DepthNetwork, load_network
from lfviewer.depth.search import reduced_job
from lfviewer.depth.stacks import ReferenceViews
from lfviewer.devices import pick_device
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.range import disparity_range
from lfviewer.geometry.resampling import resize
from lfviewer.jobs import Job, Progress, portion, relay
from lfviewer.lightfield import LightField
from lfviewer.weights import shipped_weights

_STAGE = "Telling near from far"
_PIXELS = 192 * 192
_MIN_SIDE = 24
_MAX_SHEARS = 10
_MIN_EDGE = 1.0  # pixels of parallax between its two sides, in the outermost reduced view
_BLOCK = 12

# Standard deviations from chance. Most fields are stored the right way round.
_SURELY_RIGHT = 3.5
_SURELY_REVERSED = 4.5


def inside_out_job(lf: LightField, device: torch.device | str | None = None) -> Job[bool | None]:
    """True if both axes of the grid should be reversed, False if not, and None if neither shows."""
    yield Progress(_STAGE, 0)
    if lf.valid.sum() < 2 or min(lf.view_shape) < _MIN_SIDE:
        return None
    far, near = disparity_range(lf)
    device = pick_device(device)
    kept = yield from portion(_reduced_job(ReferenceViews(lf), far, near, device), 0, 0.5)
    turned = yield from portion(_reduced_job(_reversed(lf), -near, -far, device), 0.5, 1)
    parallax = (kept.disparity - turned.disparity) / 2 * max(max(lf.grid) // 2, 1)
    edges = cv2.morphologyEx(parallax, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > _MIN_EDGE
    # Neighbouring pixels err together, so blocks are what is counted.
    blocks = np.maximum(np.array(edges.shape) // _BLOCK, 1).tolist()
    gains = resize((kept.confidence - turned.confidence) * edges, tuple(blocks))
    lead = float(gains.sum() / math.sqrt(np.square(gains).sum() + 1e-6))
    return None if -_SURELY_REVERSED < lead < _SURELY_RIGHT else lead < 0


def _reversed(lf: LightField) -> ReferenceViews:
    """Both axes reversed, about the same reference view even where the grid has no middle one."""
    row, col = lf.reference_view
    reverse = LightField(lf.views[::-1, ::-1], lf.valid[::-1, ::-1])
    return ReferenceViews(reverse, (lf.grid[0] - 1 - row, lf.grid[1] - 1 - col))


def _reduced_job(
    views: ReferenceViews, far: float, near: float, device: torch.device
) -> Job[DepthMap]:
    """The disparity and confidence of reduced views, in their own pixels."""
    height, width = views.lf.view_shape
    shrink = min(
        max(1, round(math.sqrt(height * width / _PIXELS))), min(height, width) // _MIN_SIDE
    )
    model = load_network(shipped_weights("epinet"), device)
    assert isinstance(model, DepthNetwork)
    job = reduced_job(model, views, (height // shrink, width // shrink), (far, near), _MAX_SHEARS)
    return relay(job, lambda step: [Progress(_STAGE, step.fraction)])
