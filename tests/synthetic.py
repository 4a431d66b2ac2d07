"""Tiny light fields with exactly known geometry."""

import cv2
import numpy as np

from lfviewer.editing.layers import Asset
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_integer
from lfviewer.style.options import StyleOptions


def card_scene(grid=(9, 9), shape=(64, 80), near=1.0, far=-1.0, seed=0, dtype=np.uint8):
    """A textured card, over the middle half of the picture, in front of a textured wall."""
    rng = np.random.default_rng(seed)
    height, width = shape
    margin = int(max(abs(near), abs(far)) * max(grid)) + 4
    wall, card = (_texture(rng, height + 2 * margin, width + 2 * margin) for _ in range(2))
    y, x = np.indices(shape, dtype=np.float32)

    def render(d_row, d_col):
        def layer(texture, disparity):
            at_y, at_x = y + disparity * d_row, x + disparity * d_col
            inside = (abs(at_y - height / 2) < height / 4) & (abs(at_x - width / 2) < width / 4)
            return cv2.remap(texture, at_x + margin, at_y + margin, cv2.INTER_CUBIC), inside

        front, on_card = layer(card, near)
        return np.where(on_card[..., None], front, layer(wall, far)[0]), on_card

    rows, cols = grid
    views = [[render(r - rows // 2, c - cols // 2)[0] for c in range(cols)] for r in range(rows)]
    truth = np.where(render(0, 0)[1], near, far).astype(np.float32)
    return LightField(to_integer(np.array(views), dtype), ground_truth=truth)


def card_mask(lf, view=None):
    """Where a view of `card_scene`, with its default `near`, shows the card."""
    return np.roll(lf.ground_truth > 0, np.negative(lf.offset(view or lf.centre)), (0, 1))


def _texture(rng, height, width):
    noise = rng.standard_normal((height, width, 3)).astype(np.float32)
    mixed = sum(sigma * cv2.GaussianBlur(noise, (0, 0), sigma) for sigma in (1, 3, 8))
    return rng.uniform(0.35, 0.65, 3).astype(np.float32) + 0.13 * mixed / mixed.std()


def painted(project, lf, views=None, finished=None, **look):
    """`project` with a painting on top, by default finished and the negative of `lf`'s views."""
    project = project.with_painting("nocturne", StyleOptions("network", **look))
    paint, views = project.layers[-1].effect, ~lf.views if views is None else views
    finished = lf.valid if finished is None else finished
    return project.with_effect(paint, paint.with_views(Asset.of(views), finished, lf.valid))
