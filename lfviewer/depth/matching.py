"""How well the views match at disparities that differ from pixel to pixel, given who sees what."""

from collections.abc import Mapping

import numpy as np

from lfviewer.depth.stacks import LINES, ViewSelection
from lfviewer.geometry.tiles import Window
from lfviewer.geometry.warping import Step
from lfviewer.kernels import kernel, parallel_rows

Real = np.float32

_STATISTICS = 4
_PAD = 2  # what a bicubic sample reaches beyond the picture


class Matcher:
    """Compares a selection's grey `planes` with the reference at (0, 0)."""

    def __init__(self, planes: Mapping[Step, np.ndarray], selection: ViewSelection) -> None:
        steps = sorted(set(selection.steps))
        self.selection = selection
        self._reference = planes[0, 0]
        self._steps = np.array(steps, np.float32)
        self._planes = np.stack([np.pad(planes[step], _PAD, "edge") for step in steps])
        slots = np.reshape([steps.index(step) for step in selection.steps], (LINES, -1))
        lines = [tuple(line) for line in np.sort(slots).tolist()]
        # A sparse grid fills many slots and lines with the same views.
        distinct = list(dict.fromkeys(lines))
        self._lines, self._line_of = np.array(distinct), [distinct.index(line) for line in lines]

    def costs(self, hypotheses: np.ndarray, occluders: np.ndarray, window: Window) -> np.ndarray:
        """(hypotheses, 4, 8, height, width), for each line of views that leads from the reference.

        The four are the mean absolute difference of its views, the same of those that `occluders`
        leave visible, their mean signed difference, and their share. All maps cover `window`.
        """
        count, height, width = hypotheses.shape
        corner = window[0].start, window[1].start
        reference = np.ascontiguousarray(self._reference[window])
        # Only relative parallax hides anything, so the z-buffers follow the middle of the range.
        far, near = float(occluders.min()), float(occluders.max())
        middle = np.float32((far + near) / 2)
        margin = min(int((near - far) / 2 * np.abs(self._steps).max()) + 2, max(height, width))
        fronts = np.empty((len(self._steps), height + 2 * margin, width + 2 * margin), np.float32)
        costs = np.empty((count, _STATISTICS, len(self._lines), height, width), np.float32)

        def splat(first: int, last: int) -> None:
            _splat(occluders - middle, self._steps[first:last], margin, fronts[first:last])

        def compare(top: int, bottom: int) -> None:
            views = self._planes, self._steps, self._lines, fronts
            _compare(*views, reference, hypotheses, middle, *corner, top, bottom, costs)

        parallel_rows(splat, len(fronts))
        parallel_rows(compare, height)
        return costs if len(self._lines) == LINES else costs.take(self._line_of, 2)


@kernel
def _splat(disparity: np.ndarray, steps: np.ndarray, margin: int, fronts: np.ndarray) -> None:
    """Z-buffers in which each pixel covers the four around its place, as its blur does."""
    last_row, last_col = np.float32(fronts.shape[1] - 2), np.float32(fronts.shape[2] - 2)
    for view in range(len(steps)):
        front, down, right = fronts[view], steps[view, 0], steps[view, 1]
        front[:] = -1e6
        for i in range(disparity.shape[0]):
            for j in range(disparity.shape[1]):
                d = disparity[i, j]
                y = np.uint32(min(max(np.float32(i + margin) - d * down, np.float32(0)), last_row))
                x = np.uint32(min(max(np.float32(j + margin) - d * right, np.float32(0)), last_col))
                front[y, x] = max(front[y, x], d)
        for i in range(front.shape[0] - 1, 0, -1):
            if down:
                for j in range(front.shape[1]):
                    front[i, j] = max(front[i, j], front[i - 1, j])
            if right:
                row = front[i].copy()
                for j in range(1, front.shape[1]):
                    front[i, j] = max(row[j], row[j - 1])


@kernel
def _cubic(a: Real, b: Real, c: Real, d: Real, t: Real) -> Real:
    """Catmull-Rom between `b` and `c`."""
    third = np.float32(3) * (b - c) + d - a
    return b + np.float32(0.5) * t * (c - a + t * (a + c - b - b - third + t * third))


@kernel
def _along(plane: np.ndarray, at: int, stride: int, t: Real) -> Real:
    a, b = plane[at], plane[at + stride]
    return _cubic(a, b, plane[at + stride + stride], plane[at + stride + stride + stride], t)


@kernel
def _bicubic(plane: np.ndarray, at: int, stride: int, fy: Real, fx: Real) -> Real:
    unit = np.uint32(1)
    a, b = _along(plane, at, unit, fx), _along(plane, at + stride, unit, fx)
    at += stride + stride
    return _cubic(a, b, _along(plane, at, unit, fx), _along(plane, at + stride, unit, fx), fy)


@kernel
def _compare(
    planes: np.ndarray,
    steps: np.ndarray,
    lines: np.ndarray,
    fronts: np.ndarray,
    reference: np.ndarray,
    hypotheses: np.ndarray,
    middle: np.float32,
    first_row: int,
    first_col: int,
    top: int,
    bottom: int,
    costs: np.ndarray,
) -> None:
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    width, stride, unit = reference.shape[1], np.uint32(planes.shape[2]), np.uint32(1)
    last_y = np.float32(planes.shape[1] - 2 * _PAD - 1)
    last_x = np.float32(planes.shape[2] - 2 * _PAD - 1)
    margin = np.float32((fronts.shape[2] - width) // 2) + half
    last_v, last_u = np.float32(fronts.shape[1] - 1), np.float32(fronts.shape[2] - 1)
    front_stride = np.uint32(fronts.shape[2])
    columns = np.arange(width).astype(np.float32)
    value, inside, visible = np.empty((3, width), np.float32)
    sums = np.empty((_STATISTICS + 1, width), np.float32)
    at, behind = np.empty((2, width), np.uint32)
    fy, fx = np.empty((2, width), np.float32)
    for line in range(len(lines)):
        for i in range(top, bottom):
            for k in range(len(hypotheses)):
                disparity, count = hypotheses[k, i], zero
                sums[:] = 0
                for slot in range(lines.shape[1]):
                    view = lines[line, slot]
                    if slot and view == lines[line, slot - 1]:
                        continue
                    count += one
                    plane, front = planes[view].ravel(), fronts[view].ravel()
                    down, right = steps[view, 0], steps[view, 1]
                    distance = np.hypot(down, right)
                    for j in range(width):
                        y = np.float32(i + first_row) - disparity[j] * down
                        x = columns[j] + np.float32(first_col) - disparity[j] * right
                        within_y, within_x = min(max(y, zero), last_y), min(max(x, zero), last_x)
                        inside[j] = max(zero, one - abs(y - within_y) - abs(x - within_x))
                        row, col = np.int32(within_y), np.int32(within_x)
                        fy[j], fx[j] = within_y - np.float32(row), within_x - np.float32(col)
                        at[j] = (row + _PAD - 1) * stride + col + _PAD - 1
                        v = np.float32(i) + margin - (disparity[j] - middle) * down
                        u = columns[j] + margin - (disparity[j] - middle) * right
                        row = np.int32(min(max(v, zero), last_v))
                        behind[j] = row * front_stride + np.int32(min(max(u, zero), last_u))
                    if not down:
                        for j in range(width):
                            value[j] = _along(plane, at[j] + stride, unit, fx[j])
                    elif not right:
                        for j in range(width):
                            value[j] = _along(plane, at[j] + unit, stride, fy[j])
                    else:
                        for j in range(width):
                            value[j] = _bicubic(plane, at[j], stride, fy[j], fx[j])
                    for j in range(width):
                        visible[j] = front[behind[j]]
                    for j in range(width):
                        parallax = (visible[j] + middle - disparity[j]) * distance
                        weight = inside[j] * min(max(np.float32(2) - parallax, zero), one)
                        difference = value[j] - reference[i, j]
                        sums[0, j] += inside[j] * abs(difference)
                        sums[1, j] += weight * abs(difference)
                        sums[2, j] += weight * difference
                        sums[3, j] += weight
                        sums[4, j] += inside[j]
                small = np.float32(1e-3)
                for j in range(width):
                    costs[k, 0, line, i, j] = sums[0, j] / (sums[4, j] + small)
                    costs[k, 1, line, i, j] = sums[1, j] / (sums[3, j] + small)
                    costs[k, 2, line, i, j] = sums[2, j] / (sums[3, j] + small)
                    costs[k, 3, line, i, j] = sums[3, j] / count
