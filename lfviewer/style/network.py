"""The method `network`: one pass of a trained network over each view."""

import math
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch

from lfviewer.errors import FileError, InputError
from lfviewer.geometry.orders import rings
from lfviewer.jobs import Job
from lfviewer.style import pictures
from lfviewer.style.paintings import SUFFIXES, Style, builtin_networks, builtin_styles
from lfviewer.style.run import StyleRun
from lfviewer.style.schedule import Work, network_cost
from lfviewer.style.transformer import StyleNetwork
from lfviewer.weights import load_weights

_MARGIN = 16  # mirrored, so that the network's zero padding paints no frame


def load_network(style: Style) -> StyleNetwork:
    """A trained network from its file, or from the name or picture of a built-in style."""
    how = f"Train one with `lfviewer train style`, or use {', '.join(builtin_networks())}"
    if isinstance(style, np.ndarray):
        raise InputError(f"the method 'network' needs a trained network, not pixels. {how}")
    path = Path(style)
    name = path.stem if path in builtin_styles().values() else str(style)
    if name in builtin_networks():
        path = builtin_networks()[name]
    elif name in builtin_styles() or path.suffix.lower() in SUFFIXES:
        raise FileError(path, f"is a painting, and 'network' needs a network trained for it. {how}")
    network = StyleNetwork()
    load_weights(network, path)
    return network.requires_grad_(False)


def paint_with_network(run: StyleRun, network: StyleNetwork, device: torch.device) -> Job[None]:
    lf, options = run.original, run.options
    transfer = pictures.colour_transfer(lf.views[lf.reference_view], network.palette.numpy())
    network.to(device)
    area = math.prod(lf.view_shape) / options.stroke_size**2
    for view in chain(*rings(lf)):
        scaled = pictures.scaled_to_area(pictures.recoloured(lf.views[view], transfer), area)
        widened = cv2.copyMakeBorder(scaled, *(_MARGIN,) * 4, cv2.BORDER_REFLECT)
        painted = pictures.to_pictures(network(pictures.to_tensor(widened, device)))[0]
        run.show(
            view,
            pictures.resized(painted[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], lf.view_shape),
            final=True,
        )
        yield from run.report("Painting the views", work=Work(network_cost(lf.view_shape, options)))
