"""Choosing a painting, and watching it spread through the views."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from superqt import QCollapsible

from lfviewer.gui.commands import Commands
from lfviewer.gui.model.observable import Binding
from lfviewer.gui.model.state import State
from lfviewer.gui.panels.style_run import RunBox
from lfviewer.gui.tasks import Tasks
from lfviewer.gui.theme import icon
from lfviewer.gui.widgets.basics import action_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.gallery import Gallery
from lfviewer.gui.widgets.sliders import Scale
from lfviewer.style.options import METHODS, QUALITIES, STRENGTH_RANGE, STROKE_SIZE_RANGE
from lfviewer.style.paintings import builtin_networks, builtin_styles, load_painting

_THUMBNAIL = QSize(60, 46)
_PER_ROW = 4


class StylePanel(Form):
    def __init__(self, state: State, tasks: Tasks, commands: Commands) -> None:
        super().__init__(state.bind("dragging"))
        self._state = state
        options = state.bind("style_options")
        self._add_gallery(tasks, commands)
        self._add_method(options, commands)
        self._add_look(options)
        self._add_details(options, commands)
        self.run = self.add(RunBox(state, commands))
        self.column.addStretch()
        state.follow(self._offer_styles, "recent_paintings", "recent_networks")
        state.follow(self._show_options, "style_options", "painting", "source_range", "applied")

    def showEvent(self, event: QShowEvent) -> None:
        self._state.change(wants_forecast=True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._state.change(wants_forecast=False)

    def _add_gallery(self, tasks: Tasks, commands: Commands) -> None:
        self.heading("Painting")
        read = partial(load_painting, longest_side=320)
        self.gallery = self.add(Gallery(_THUMBNAIL, read, tasks, captions=False))
        self.gallery.setAccessibleName("Paintings")
        self.gallery.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.gallery.picked.connect(self._state.bind("painting").set)
        self.add(action_button(commands.style.choose_painting))

    def _add_method(self, options: Binding, commands: Commands) -> None:
        self.heading("Method")
        methods = self.choice(
            "Method", options.field("method"), {name: name for name in METHODS}, ""
        )
        for index, tip in enumerate(METHODS.values()):
            methods.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)
        self._methods = methods
        qualities = {name.title(): name for name in QUALITIES}
        self._quality = self.choice(
            "Quality", options.field("quality"), qualities, "Better is slower"
        )
        tip = "Times to go over the views"
        self._passes = self.slider("Passes", _whole(options.field("passes")), Scale(1, 5, 0), tip)
        self._networks = self.choice("Network", self._state.bind("network"), {}, "A trained style")
        self._network_buttons = [
            self.add(action_button(action))
            for action in (commands.style.choose_network, commands.style.train)
        ]

    def _add_look(self, options: Binding) -> None:
        tip = "Below 100% the photograph shows through; above, the painting strays further from it"
        self.slider("Strength", options.field("strength"), Scale.percent(*STRENGTH_RANGE), tip)
        strokes = Scale.percent(*STROKE_SIZE_RANGE)
        self._strokes = self.slider(
            "Stroke size", options.field("stroke_size"), strokes, "Of the brush"
        )
        tip = "Take only the brushwork from the painting"
        self.check("Keep the original colours", options.field("keep_colours"), tip)
        ends = options.field("depth_range")
        limited = ends.through(bool, lambda _, wanted: self._nearer_half() if wanted else None)
        self.check("Paint only a depth range", limited, "The foreground, for example")
        shown = ends.through(lambda held: held or (0, 0), lambda _, new: new)
        self._ends = self.range_slider("Painted range", shown, Scale(-1, 1), "From far to near")

    def _add_details(self, options: Binding, commands: Commands) -> None:
        details = Form(self._state.bind("dragging"))
        details.column.setContentsMargins(0, 0, 0, 0)
        tip = "Another seed gives other strokes"
        details.slider("Seed", _whole(options.field("seed")), Scale(0, 99, decimals=0), tip)
        vggs = {"VGG-16": "vgg16", "VGG-19": "vgg19"}
        details.choice("Features", options.field("vgg"), vggs, "VGG-19 has the thesis’s layers")
        self._vgg_file = details.note()
        details.add(action_button(commands.style.choose_vgg_file))
        self.more = self.add(
            QCollapsible("More", None, icon("chevron-down"), icon("chevron-right"))
        )
        self.more.toggleButton().setObjectName("row")
        self.more.toggleButton().setStyleSheet("")
        self.more.setToolTip("The seed, and the network that judges the style")
        for box in (self.more, self.more.content()):
            box.layout().setContentsMargins(0, 0, 0, 0)  # type: ignore[union-attr]
        self.more.addWidget(details)

    def _nearer_half(self) -> tuple[float, float]:
        far, near = self._state.focus_range
        return round((far + near) / 2, 2), near

    def _offer_styles(self) -> None:
        state = self._state
        paintings = {key: Path(key).stem for key in (*builtin_styles(), *state.recent_paintings)}
        self.gallery.offer(paintings)
        rows = -(-len(paintings) // _PER_ROW)
        self.gallery.setFixedHeight(rows * self.gallery.gridSize().height() + 2)
        names = {name: name for name in builtin_networks()}
        self._networks.offer(names | {Path(key).name: key for key in state.recent_networks})

    def _show_options(self) -> None:
        state, options = self._state, self._state.style_options
        is_network = options.method == "network"
        self.gallery.choose(state.painting)
        self._methods.setToolTip(METHODS[options.method])
        self.show_row(self._quality, not is_network)
        self.show_row(self._strokes, not is_network)
        self.show_row(self._passes, options.method in ("snake", "spiral"))
        self.show_row(self._networks, is_network)
        for button in self._network_buttons:
            button.setVisible(is_network)
        self._ends.setVisible(options.depth_range is not None)
        self._ends.set_scale(Scale(*state.focus_range))
        source = Path(options.vgg_file).name if options.vgg_file else "the model hub, once"
        self._vgg_file.setText(f"Weights from {source}")


def _whole(number: Binding) -> Binding:
    return number.through(float, lambda _, new: round(new))
