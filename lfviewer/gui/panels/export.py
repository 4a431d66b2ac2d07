"""Every export, one click away."""

from typing import TYPE_CHECKING

from lfviewer.gui.exports import GROUPS
from lfviewer.gui.state import State
from lfviewer.gui.widgets.basics import action_button
from lfviewer.gui.widgets.form import Form

if TYPE_CHECKING:
    from lfviewer.gui.commands import Commands

_DISPLAYS = {"Portrait": "portrait", "Go": "go", "16-inch landscape": "landscape"}


class ExportPanel(Form):
    def __init__(self, state: State, commands: "Commands") -> None:
        super().__init__(state.bind("dragging"))
        self.column.setSpacing(3)
        for heading, exports in GROUPS.items():
            self.heading(heading)
            for export in exports:
                self.add(action_button(commands.exports[export.title], "row"))
        display = state.bind("export_options").field("display")
        self.choice("Quilt for", display, _DISPLAYS, "The Looking Glass display")
        self.column.addStretch()
