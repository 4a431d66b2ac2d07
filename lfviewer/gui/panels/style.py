"""Choosing a painting, and watching it spread through the views."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from superqt import QCollapsible

from lfviewer.gui.commands import Commands
from lfviewer.gui.controllers import Controllers
from lfviewer.gui.model.observable import Binding, follow
from lfviewer.gui.model.state import State
from lfviewer.gui.panels.paintings import PaintingsBox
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
    def __init__(self, state: State, controllers: Controllers, commands: Commands) -> None:
        super().__init__(state.work.dragging)
        self._state = state
        options = state.style.options
        self._add_gallery(controllers.tasks, commands)
        self._add_method(options, commands)
        self._add_details(options, commands)
        self.paintings = self.add(PaintingsBox(state, controllers.styling, commands))
        self.column.addStretch()
        follow(
            self._offer_styles,
            state.preferences.recent_paintings,
            state.preferences.recent_networks,
        )
        follow(self._show_options, options, state.style.painting)

    def showEvent(self, event: QShowEvent) -> None:
        self._state.style.wants_eta.set(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._state.style.wants_eta.set(False)

    def _add_gallery(self, tasks: Tasks, commands: Commands) -> None:
        self._heading = self.heading("Painting")
        read = partial(load_painting, longest_side=320)
        self.gallery = self.add(Gallery(_THUMBNAIL, read, tasks, captions=False))
        self.gallery.setAccessibleName("Paintings")
        self.gallery.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.gallery.picked.connect(self._state.style.painting.set)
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
        self._passes = self.whole_number("Passes", options.field("passes"), Scale(1, 5, 0), tip)
        self._networks = self.choice("Network", self._state.style.network, {}, "A trained style")
        self._network_buttons = [
            self.add(action_button(action))
            for action in (commands.style.choose_network, commands.style.train)
        ]
        strokes = Scale.percent(*STROKE_SIZE_RANGE)
        self.slider("Stroke size", options.field("stroke_size"), strokes, "Of the brush")

    def _add_details(self, options: Binding, commands: Commands) -> None:
        details = Form(self._state.work.dragging)
        details.column.setContentsMargins(0, 0, 0, 0)
        tip = "Above 100% the painting strays further from the photograph"
        details.slider(
            "Freedom", options.field("strength"), Scale.percent(1, STRENGTH_RANGE[1]), tip
        )
        tip = "Another seed gives other strokes"
        details.whole_number("Seed", options.field("seed"), Scale(0, 99, decimals=0), tip)
        vggs = {"VGG-16": "vgg16", "VGG-19": "vgg19"}
        details.choice(
            "Features", options.field("vgg"), vggs, "VGG-19 is slower, and is what Egan (2020) used"
        )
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

    def _offer_styles(self) -> None:
        state = self._state
        paintings = {
            key: Path(key).stem
            for key in (*builtin_styles(), *state.preferences.recent_paintings())
        }
        self.gallery.offer(paintings)
        rows = -(-len(paintings) // _PER_ROW)
        self.gallery.setFixedHeight(rows * self.gallery.gridSize().height() + 2)
        names = {name: name for name in builtin_networks()}
        self._networks.offer(
            names | {Path(key).name: key for key in state.preferences.recent_networks()}
        )

    def _show_options(self) -> None:
        state, options = self._state, self._state.style.options()
        is_network = options.method == "network"
        self._heading.setText("PAINTING TO TRAIN A NETWORK ON" if is_network else "PAINTING")
        self.gallery.choose(state.style.painting())
        self._methods.setToolTip(METHODS[options.method])
        self.show_row(self._quality, not is_network)
        self.show_row(self._passes, options.method in ("snake", "spiral"))
        self.show_row(self._networks, is_network)
        for button in self._network_buttons:
            button.setVisible(is_network)
        source = Path(options.vgg_file).name if options.vgg_file else "the model hub, once"
        self._vgg_file.setText(f"Weights from {source}")
