"""Every export, one click away."""

from lfviewer.gui.commands import Commands
from lfviewer.gui.model.exports import GROUPS
from lfviewer.gui.model.state import State
from lfviewer.gui.widgets.basics import action_button
from lfviewer.gui.widgets.form import Form

_DISPLAYS = {"Portrait": "portrait", "Go": "go", "16-inch landscape": "landscape"}


class ExportPanel(Form):
    def __init__(self, state: State, commands: Commands) -> None:
        super().__init__(state.bind("dragging"))
        self.column.setSpacing(3)
        for heading, exports in GROUPS.items():
            self.heading(heading)
            for export in exports:
                self.add(action_button(commands.file.exports[export.title], "row"))
        display = state.bind("export_options").field("display")
        self.choice("Quilt for", display, _DISPLAYS, "The Looking Glass display")
        self.column.addStretch()
