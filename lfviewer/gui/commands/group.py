"""Actions that keep themselves enabled and checked as the state changes."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from lfviewer.gui.model.state import SHOWN, State
from lfviewer.gui.theme import icon

Condition = Callable[[], object]


class CommandGroup:
    """`names` are the values, beyond the light field and its edits, that the conditions read."""

    def __init__(self, state: State, window: QWidget, *names: str) -> None:
        self._state, self._window = state, window
        self._names = (*SHOWN, "arriving", "edits", "cropping", *names)

    def _action(
        self,
        text: str,
        tip: str,
        triggered: Callable[[], object],
        keys: str = "",
        symbol: str = "",
        *,
        when: Condition | None = None,
        checked: Condition | None = None,
    ) -> QAction:
        """It is enabled `when` that holds, by default whenever a light field is open."""
        action = QAction(text, self._window, checkable=bool(checked), iconVisibleInMenu=False)
        action.setIconText(text)
        action.setShortcut(QKeySequence(keys))
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip}  ({keys})" if keys else tip)
        if symbol:
            action.setIcon(icon(symbol))

        def update() -> None:
            action.setEnabled(bool(when() if when else self._state.is_open))
            action.setChecked(bool(checked and checked()))

        action.triggered.connect(lambda: triggered())
        action.triggered.connect(lambda: update())  # Qt has toggled it, whatever the state did
        self._state.follow(update, *self._names)
        return action

    def _switch(
        self, text: str, tip: str, name: str, keys: str, symbol: str, when: Condition | None = None
    ) -> QAction:
        """Turns one value of the state on and off."""
        value = self._state.bind(name)
        return self._action(
            text,
            tip,
            lambda: value.set(not value.get()),
            keys,
            symbol,
            when=when,
            checked=value.get,
        )
