"""The depth map, and what is known of its quality."""

from PySide6.QtGui import QAction

from lfviewer.gui.model.depth_layers import DepthLayer
from lfviewer.gui.model.state import SHOWN, State
from lfviewer.gui.panels.depth_map import DepthMapView, Histogram
from lfviewer.gui.widgets.basics import Choice, action_button, check_box, label, row, throttled
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.sliders import Scale


class DepthPanel(Form):
    def __init__(self, state: State, estimate: QAction) -> None:
        super().__init__(state.bind("dragging"), name_width=66)
        self._state = state
        self.layers = self.add(Choice({}, state.bind("depth_layer")))
        self.layers.setAccessibleName("Depth layer")
        self.layers.setToolTip("What the map shows. Press D to see it large.")
        self.map = self.add(DepthMapView(state), stretch=1)
        self.histogram = self.add(Histogram(state))
        self.value = label()
        self._metres = check_box("Metres", "Distances, by the calibration", state.bind("in_metres"))
        self.add(row(self.value, None, self._metres))
        self.scores = self.note()
        self.slider(
            "Confidence",
            state.bind("least_confidence"),
            Scale.percent(),
            "Grey out the pixels whose depth is less sure than this",
        )
        self._retry = self.add(action_button(estimate))
        state.follow(self._offer_layers, *SHOWN)
        state.follow(self._show_caption, "depth_picture", "estimating_depth")
        state.watch(
            throttled(self, 30, self._show_value), "depth_picture", "pointer", "pin", "in_metres"
        )

    def _offer_layers(self) -> None:
        state = self._state
        layers = [DepthLayer.DEPTH, DepthLayer.CONFIDENCE]
        if state.shown is not state.source:
            layers += [DepthLayer.EDITED, DepthLayer.DIFFERENCE]
        if state.edited.ground_truth is not None:
            layers.append(DepthLayer.ERROR)
        if state.depth_layer not in layers:
            state.change(depth_layer=DepthLayer.DEPTH)
        self.layers.offer({layer.value: layer for layer in layers})
        self._metres.setVisible(state.edited.calibration is not None)

    def _show_caption(self) -> None:
        state = self._state
        # A coarse map's scores would pass for the real ones.
        final = state.depth_picture if state.depth_is_final else None
        self.scores.setText(final.caption if final else "")
        self.scores.setVisible(bool(self.scores.text()))
        self._retry.setVisible(
            state.is_open and not (state.estimating_depth or state.depth_is_final)
        )

    def _show_value(self) -> None:
        state, picture = self._state, self._state.depth_picture
        if picture is None or picture.values.shape != state.edited.view_shape:
            self.value.clear()
            return
        x, y = state.crosshair
        value, calibration = picture.values[y, x : x + 1], state.edited.calibration
        if picture.layer is DepthLayer.CONFIDENCE:
            self.value.setText(f"Confidence {value[0]:.0%}")
        elif not picture.layer.is_disparity:
            self.value.setText(f"Off by {value[0]:+.3f}")
        elif calibration and state.in_metres:
            self.value.setText(f"Distance {calibration.metres(value)[0]:.2f} m")
        else:
            self.value.setText(f"Disparity {value[0]:.2f}")
