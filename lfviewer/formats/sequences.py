"""Folding a stack of views into its grid."""

import numpy as np

from lfviewer.formats.layouts import Layout, best_layout, rearrange
from lfviewer.formats.miniatures import lit_views, reduction, shrink, signatures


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
    pictures -= pictures.mean(axis=(1, 2), keepdims=True)
    pictures /= np.linalg.norm(pictures, axis=(1, 2), keepdims=True) + 1e-6
    like_the_next = (pictures[1:] * pictures[:-1]).sum(axis=(1, 2))
    # Fine texture differs between true neighbours too, so only pictures with large shapes count.
    like_itself_moved = (pictures[:, :, 4:] * pictures[:, :, :-4]).sum(axis=(1, 2))
    return bool(np.median(like_the_next) < 0.3 and np.median(like_itself_moved) > 0.5)
