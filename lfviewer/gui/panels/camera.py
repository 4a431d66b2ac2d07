"""The controls of the virtual camera, apart from its focus."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QVBoxLayout

from lfviewer.focus.aperture import viewpoint_limits
from lfviewer.focus.camera import ENGINE_NAMES, MAX_APERTURE, Camera
from lfviewer.gui.model.observable import Binding, follow
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.widgets.basics import button, label
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.slider_mark import SliderMark
from lfviewer.gui.widgets.sliders import Scale

_SHAPES = {"Round": 0, "Triangle": 3, "Square": 4, "Pentagon": 5, "Hexagon": 6, "Octagon": 8}
_UNIT = Scale(-1, 1)
_DETENT = 0.06


class CameraPanel(Form):
    def __init__(self, state: State) -> None:
        super().__init__(state.work.dragging)
        self._state = state
        # Whoever turns a knob of the camera wants to see its picture.
        camera = replace(state.work.camera, set=self._set_camera)
        self._add_engine(camera)
        self._add_lens(camera)
        self._add_geometry(camera)
        self._add_hint(camera)
        self.column.addStretch()
        follow(self._fit_scene, state.work.shown, state.work.source_range)
        follow(self._show_frame, state.canvas.frame, state.canvas.agreement)

    def _set_camera(self, camera: Camera) -> None:
        self._state.canvas.mode.set(Mode.REFOCUS)
        self._state.work.camera.set(camera)

    def _add_engine(self, camera: Binding) -> None:
        self.heading("Engine")
        refines = camera.through(
            lambda camera: camera.engine == "detail",
            lambda camera, on: replace(camera, engine="detail") if on else camera.quick,
        )
        self.check(
            "Refine to full detail at rest",
            refines,
            "When the controls rest, fuse many views into a sharper, cleaner picture",
        )
        self.choice(
            "Render with",
            camera.through(
                lambda old: old.quick.engine, lambda old, new: replace(old.quick, engine=new)
            ),
            {name: engine for engine, name in ENGINE_NAMES.items() if engine != "detail"},
            "RefocusNet sees four views. The other engine averages all, and is not refined.",
        )
        state = self._state
        device = Binding(
            lambda: state.device or next(iter(state.devices()), ""),
            lambda name: state.preferences.device.set((name,)),
            state.preferences.device.watch,
        )
        devices = self.choice("Run on", device, {}, "Where RefocusNet, depth and style run")
        state.devices.follow(lambda found: devices.offer({v: k for k, v in found.items()}))
        state.devices.follow(lambda found: self.show_row(devices, len(found) > 1))
        self.check(
            "Measure against all views",
            self._state.canvas.compares_engines,
            "Show the PSNR and SSIM between the two engines' pictures",
        )
        self.agreement = self.note()

    def _add_lens(self, camera: Binding) -> None:
        self.heading("Lens")
        aperture = self.slider(
            "Aperture",
            camera.field("aperture").through(float, lambda _, new: self._snapped(new)),
            Scale.percent(0, MAX_APERTURE),
            "From a pinhole to four times the captured aperture, which is at the mark",
        )
        SliderMark(aperture.slider, 1)
        self.f_number = self.note()
        self.f_number.setAlignment(Qt.AlignmentFlag.AlignRight)
        follow(self._show_f_number, self._state.work.shown, camera.field("aperture"))
        self.choice("Shape", camera.field("blades"), _SHAPES, "The shape of blurred highlights")
        self._depth_of_field = self.slider(
            "Depth of field",
            camera.field("depth_of_field"),
            _UNIT,
            "The range of disparities around the focus that stays fully sharp",
        )
        self.check("All in focus", camera.field("all_in_focus"), "Everything sharp, by its depth")
        self.check(
            "Linear light", camera.field("linear_light"), "Let highlights bloom as in a real lens"
        )

    def _show_f_number(self) -> None:
        full, aperture = self._state.work.shown().full_f_number, self._state.work.camera().aperture
        self.f_number.setText(f"f/{full / aperture:.1f}" if full and aperture else "Pinhole")
        self.f_number.setVisible(bool(full))

    def _snapped(self, aperture: float) -> float:
        """A drag could hardly hit the captured aperture, the only one that RefocusNet renders."""
        return 1.0 if self._state.work.dragging() and abs(aperture - 1) < _DETENT else aperture

    def _add_geometry(self, camera: Binding) -> None:
        tilt, viewpoint = camera.field("tilt"), camera.field("viewpoint")
        self.heading("Focus plane")
        self._tilts = [
            self.slider("Tilt", tilt.item(0), _UNIT, "Bring the bottom edge's focus nearer"),
            self.slider("Swing", tilt.item(1), _UNIT, "Bring the right edge's focus nearer"),
        ]
        self.heading("Viewpoint")
        tip = "In view steps from the centre. Dragging the picture moves it too."
        self._viewpoints = [
            self.slider("Vertical", viewpoint.item(0), _UNIT, tip),
            self.slider("Horizontal", viewpoint.item(1), _UNIT, tip),
        ]

    def _add_hint(self, camera: Binding) -> None:
        self.hint = label(wrap=True)
        self._hint_box = QFrame()
        self._hint_box.setObjectName("hint")
        QVBoxLayout(self._hint_box).addWidget(self.hint)
        self.column.addSpacing(6)
        self.add(self._hint_box)
        self.add(
            button(
                "Reset Camera",
                "Keep the focus, and set everything else so that RefocusNet can render it",
                lambda: camera.set(_reset(camera.get())),
            )
        )

    def _fit_scene(self) -> None:
        far, near = self._state.work.focus_range
        self._depth_of_field.set_scale(Scale(0, near - far))
        for slider in self._tilts:
            slider.set_scale(Scale(far - near, near - far))
        lowest, highest = viewpoint_limits(self._state.work.shown())
        for slider, low, high in zip(self._viewpoints, lowest, highest, strict=True):
            slider.set_scale(Scale(low, high))
            slider.setEnabled(low < high)

    def _show_frame(self) -> None:
        frame, agreement = self._state.canvas.frame(), self._state.canvas.agreement()
        # The hint would come and go with every move, as the detail engine takes over.
        reason = frame.reason if frame and self._state.work.camera().engine != "detail" else ""
        self.hint.setText(f"Showing all views: {reason}.")
        self._hint_box.setVisible(bool(reason))
        self.agreement.setText("PSNR {:.1f} dB   ·   SSIM {:.4f}".format(*agreement or (0, 0)))
        self.agreement.setVisible(bool(agreement))


def _reset(camera: Camera) -> Camera:
    return Camera(camera.focus, "detail") if camera.engine == "detail" else Camera(camera.focus)
