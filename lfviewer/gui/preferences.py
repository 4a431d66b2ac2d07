"""What the window remembers from one launch to the next."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from lfviewer.gui.model.state import State

_LISTS = ("recent_files", "recent_paintings", "recent_networks")
_MOST_RECENT = 8


def with_newest(recent: tuple[str, ...], path: Path) -> tuple[str, ...]:
    return tuple(dict.fromkeys((str(path.absolute()), *recent)))[:_MOST_RECENT]


class Preferences:
    def __init__(self, state: State, settings: QSettings) -> None:
        self._state, self._settings = state, settings
        for name in _LISTS:
            state.change(**{name: tuple(settings.value(name, [], list))})  # type: ignore[arg-type]
            state.watch(partial(self._store_list, name), name)

    def layout(self, name: str) -> QByteArray:
        stored = self._settings.value(name)
        return stored if isinstance(stored, QByteArray) else QByteArray()

    def store_layout(self, name: str, layout: QByteArray) -> None:
        self._settings.setValue(name, layout)

    def _store_list(self, name: str) -> None:
        self._settings.setValue(name, list(getattr(self._state, name)))
