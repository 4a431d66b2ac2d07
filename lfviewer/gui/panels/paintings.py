"""Starting, pausing and stopping a stylisation, and the project's paintings with their looks."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from lfviewer.editing.layers import PAINT_SOFTNESS, Layer
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.gui.commands import Commands
from lfviewer.gui.controllers.styling import Styling
from lfviewer.gui.model.observable import Binding, follow, watch
from lfviewer.gui.model.state import State
from lfviewer.gui.theme import colour, icon
from lfviewer.gui.widgets.basics import action_button, literal_tip, row
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.plots import Plot
from lfviewer.gui.widgets.sliders import Scale

_MOST_ROWS = 4


class PaintingsBox(Form):
    def __init__(self, state: State, styling: Styling, commands: Commands) -> None:
        super().__init__(state.work.dragging)
        self._state, self._styling, self._do = state, styling, commands.style
        style, do = state.style, commands.style
        self._paintings = state.work.project.through(lambda project: project.paintings)
        self.column.setContentsMargins(0, 2, 0, 0)
        self.start, self.instead = (
            action_button(do.start, "primary"),
            action_button(do.start_instead),
        )
        self._starts = self.add(row(self.start, self.instead))
        self.pause, self.stop = action_button(do.pause), action_button(do.stop)
        self._controls = self.add(row(self.pause, self.stop))
        self.status = self.note()
        self.plot = self.add(Plot("Loss", 72))
        self.plot.setToolTip("The loss after each evaluation, on a logarithmic scale")
        self.plot.setLogMode(y=True)
        self.curve = self.plot.plot(pen=pg.mkPen(colour("accent"), width=1.5), antialias=True)
        self.heading("Paint layer")
        self._add_list()
        self.resume = action_button(do.resume)
        self._buttons = self.add(row(self.resume, action_button(do.remove)))
        self._add_look()
        follow(self._show_run, style.run, style.paused, style.eta, style.losses)
        follow(
            self._show_paintings,
            self._paintings,
            style.selected,
            style.run,
            state.work.source_range,
        )
        style.losses.follow(lambda losses: self.curve.setData(list(losses)))

    def _add_list(self) -> None:
        self.layers = QListWidget()
        self.layers.setObjectName("layers")
        self.layers.setAccessibleName("Paint layers")
        self.layers.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.layers.itemChanged.connect(self._toggle)
        self.layers.currentRowChanged.connect(
            lambda at: self._state.style.selected.set(self._number(at))
        )
        self.add(self.layers)

    def _add_look(self) -> None:
        """These change the selected painting, with no need to paint it again."""
        style, project, styling = self._state.style, self._state.work.project, self._styling

        def set_look(new: Layer) -> None:
            old = styling.selected
            project.set(project().with_layer(old, new)) if old else style.first_look.set(new)

        look = Binding(
            lambda: styling.selected or style.first_look(),
            set_look,
            lambda watcher: watch(watcher, self._paintings, style.selected, style.first_look),
        )
        tip = "Below 100% the photograph shows through"
        self.slider("Strength", look.field("opacity"), Scale.percent(), tip)
        tip = "Take only the brushwork from the painting"
        self.check("Keep the original colours", look.field("keep_colours"), tip)
        self._mask = look.field("mask")
        limited = self._mask.through(
            bool, lambda _, wanted: self._nearer_half() if wanted else None
        )
        self.check("Paint only a depth range", limited, "The foreground, for example")
        ends = self._mask.through(
            lambda held: (held.far, held.near) if held else (0, 0),
            lambda old, new: old and replace(old, far=new[0], near=new[1]),
        )
        self._ends = self.range_slider("Painted range", ends, Scale(-1, 1), "From far to near")
        limited.follow(self._ends.setVisible)

    def _nearer_half(self) -> DepthRange:
        far, near = self._state.work.source_range()
        return DepthRange(round((far + near) / 2, 2), near, PAINT_SOFTNESS)

    def _number(self, at: int) -> int:
        """Rows run from the top layer down."""
        return len(self._paintings()) - 1 - at

    def _toggle(self, item: QListWidgetItem) -> None:
        work, layer = self._state.work, self._paintings()[self._number(self.layers.row(item))]
        shown = replace(layer, visible=item.checkState() == Qt.CheckState.Checked)
        label = "Show Painting" if shown.visible else "Hide Painting"
        work.change(work.project().with_layer(layer, shown), label)

    def _show_paintings(self) -> None:
        paintings, layers = self._paintings(), self.layers
        with QSignalBlocker(layers):
            # The items stay, since one of them may be in the middle of its own click.
            while layers.count() != len(paintings):
                layers.takeItem(0) if layers.count() > len(paintings) else layers.addItem("")
            for at, layer in enumerate(reversed(paintings)):
                item, done = layers.item(at), layer.paint and layer.paint.complete
                stopped = not (done or self._state.style.run())
                item.setText(f"{self._number(at) + 1}. {layer.name}" + " (unfinished)" * stopped)
                item.setToolTip(literal_tip(layer.name))
                item.setCheckState(
                    Qt.CheckState.Checked if layer.visible else Qt.CheckState.Unchecked
                )
                if layer is self._styling.selected:
                    layers.setCurrentRow(at)
        layers.setFixedHeight(
            min(len(paintings), _MOST_ROWS) * max(layers.sizeHintForRow(0), 0) + 4
        )
        layers.setVisible(bool(paintings))
        self._buttons.setVisible(bool(paintings) and not self._state.style.run())
        self.instead.setVisible(self._do.start_instead.isEnabled())
        self.resume.setVisible(self._do.resume.isEnabled())
        self._ends.set_scale(Scale(*self._state.work.source_range()))

    def _show_run(self) -> None:
        style, run = self._state.style, self._state.style.run()
        self._starts.setVisible(not run)
        self._controls.setVisible(bool(run))
        self.plot.setVisible(bool(run and style.losses()))
        self.pause.setText("Resume" if style.paused() else "Pause")
        self.pause.setIcon(icon("play" if style.paused() else "pause"))
        if run and style.paused():
            self.status.setText("Paused")
        elif run:
            left = f"   ·   {_duration(run.seconds_left)} left" if run.seconds_left else ""
            self.status.setText(run.stage + left)
        else:
            eta = style.eta()
            self.status.setText(f"About {_duration(eta)} on this computer" if eta else "")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
