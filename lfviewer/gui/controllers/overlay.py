"""Keeps the current layer's mask on the picture up to date."""

from functools import partial

import cv2
import numpy as np
from PySide6.QtCore import QObject

from lfviewer.editing.edits import Tone
from lfviewer.editing.layers import Mask
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.geometry.warping import Offset, shift_view
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.tasks import Tasks
from lfviewer.gui.widgets.basics import throttled
from lfviewer.pipeline import Pipeline
from lfviewer.pipeline.selecting import shown_mask

_TINT, _TINT_OPACITY = (255, 40, 110, 255), 0.42
_OUTLINE_LEVEL = 200
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Overlay(QObject):
    """It is tinted while it is made, and only outlined once its colours are to be judged."""

    def __init__(self, state: State, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._state, layers, canvas = state, state.layers, state.canvas
        self._worker = tasks.latest("Drawing", layers.overlay.set)
        shown = layers.layer, layers.shows_mask, layers.panel_is_shown, canvas.tool, canvas.mode
        seen_by = state.work.project, state.work.depth, canvas.view
        watch(throttled(self, 0, self._refresh), *shown, *seen_by)
        self._drawn: object = None

    def _refresh(self) -> None:
        layers, canvas = self._state.layers, self._state.canvas
        layer, is_selecting = layers.layer(), canvas.is_selecting
        is_waiting = layer.is_bare_selection and layers.panel_is_shown() and not canvas.tool()
        is_wanted = layer.mask and (is_selecting or is_waiting or layers.shows_mask())
        is_picture = (
            canvas.mode() in (Mode.REFOCUS, Mode.VIEW, Mode.DEPTH) and not canvas.cropping()
        )
        beneath = layers.beneath if is_wanted and is_picture else None
        depth = beneath and beneath.known_source_depth
        if not (beneath and layer.mask) or (isinstance(layer.mask, DepthRange) and not depth):
            self._drawn = None
            self._worker.discard()
            layers.overlay.set(None)
            return
        has_effect = layer.is_active and (layer.paint or isinstance(layer.effect, Tone))
        is_tinted = layers.shows_mask() or (
            is_selecting and not has_effect and canvas.mode() is not Mode.DEPTH
        )
        pivot = canvas.pivot * any(canvas.viewpoint)
        wanted = layer.mask, canvas.viewpoint, pivot, is_tinted
        if (key := (*wanted, depth, beneath.edits.frame)) != self._drawn:
            self._drawn = key
            self._worker.submit(partial(_overlay, beneath, *wanted))


def _overlay(
    pipeline: Pipeline, mask: Mask, offset: Offset, pivot: float, is_tinted: bool
) -> np.ndarray:
    weights = shown_mask(pipeline, mask, offset)
    weights = shift_view(weights, offset, pivot) if pivot else weights
    inside = ((weights - 0.3) * 2.5).clip(0, 1)
    outline = cv2.convertScaleAbs(cv2.dilate(inside, _CROSS) - inside, alpha=_OUTLINE_LEVEL)
    tinted = [
        cv2.convertScaleAbs(weights, alpha=_TINT_OPACITY * is_tinted * part) for part in _TINT
    ]
    return cv2.merge([cv2.max(plane, outline) for plane in tinted])
