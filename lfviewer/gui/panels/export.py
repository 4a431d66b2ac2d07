"""Every export, one click away, with the options that the table gives it."""

from itertools import groupby
from typing import get_args

from lfviewer.export import Export
from lfviewer.gui.commands import Commands
from lfviewer.gui.model.state import State
from lfviewer.gui.widgets.basics import action_button
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.sliders import Scale


class ExportPanel(Form):
    def __init__(self, state: State, commands: Commands) -> None:
        super().__init__(state.work.dragging)
        self.column.setSpacing(3)
        for heading, exports in groupby(commands.file.exports, lambda export: export.group):
            self.heading(heading)
            for export in exports:
                self.add(action_button(commands.file.exports[export], "row"))
                if state.export_options[export] and not export.compares:
                    options = self.add(Form(state.work.dragging, name_width=56))
                    options.column.setContentsMargins(32, 0, 0, 4)
                    add_options(options, state, export)
        self.column.addStretch()


def add_options(form: Form, state: State, export: Export) -> None:
    for option in (one for one in export.options if one.label):
        value, tip = state.export_options[export][option.name], option.help
        if option.kind is bool:
            form.check(option.label, value, tip)
        elif choices := get_args(option.kind):
            named = {choice.replace("-", " ").capitalize(): choice for choice in choices}
            form.choice(option.label, value, named, tip)
        else:
            form.whole_number(option.label, value, Scale(*option.limits, decimals=0), tip)
