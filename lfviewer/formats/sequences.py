"""Folding a stack of views into its grid."""

import numpy as np

from lfviewer.formats.layouts import Layout, best_layout, rearrange
from lfviewer.formats.miniatures import lit_views, reduction, shrink, signatures

_SAME_TONES = 0.07


def empty_stack(layouts: list[Layout], view_shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Room for the largest of `layouts`. Places that stay unused are never given memory."""
    return np.zeros((max(layout.size for layout in layouts), *view_shape, 3), dtype)


def fold(stack: np.ndarray, layouts: list[Layout]) -> tuple[np.ndarray, np.ndarray]:
    """(views, present) from a stack that starts with the views read, which are moved in place."""
    layout = layouts[0]
    if len(layouts) > 1:
        read = stack[: len(layout.slots)]
        rows = signatures(read).reshape(len(read), -1)
        rows /= rows.mean(axis=1, keepdims=True) + 1e-6
        layout = best_layout(layouts, rows, lit_views(read))
    rearrange(stack[: layout.size], layout.slots)
    return stack[: layout.size].reshape(*layout.grid, *stack.shape[1:]), layout.indices() >= 0


def are_unrelated(views: np.ndarray) -> bool:
    """Whether a stack holds photographs of different things, as a camera numbers them."""
    pictures = signatures([shrink(view, reduction(view.shape, 100**2)) for view in views])
    # However far a camera moves between views, their tones stay much the same.
    tones = np.sort(pictures.reshape(len(pictures), -1))
    if np.median(abs(np.diff(tones, axis=0)).mean(axis=1)) < _SAME_TONES:
        return False
    pictures -= pictures.mean(axis=(1, 2), keepdims=True)
    pictures /= np.linalg.norm(pictures, axis=(1, 2), keepdims=True) + 1e-6
    like_the_next = np.median((pictures[1:] * pictures[:-1]).sum(axis=(1, 2)))
    # The yardstick is a twelfth of the width, which is further than neighbouring views move.
    # Pictures with no large shapes give none.
    like_itself_moved = np.median((pictures[:, :, 4:] * pictures[:, :, :-4]).sum(axis=(1, 2)))
    return bool(like_itself_moved > 0.35 and like_the_next < 0.7 * like_itself_moved)
