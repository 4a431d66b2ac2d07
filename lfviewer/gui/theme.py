"""The look: neutral dark greys that leave colour to the picture, and one warm accent."""

from functools import cache
from string import Template

from PySide6.QtCore import QDir, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette
from PySide6.QtWidgets import QApplication

from lfviewer.locations import resource

COLOURS = {
    "backdrop": "#111214",
    "window": "#191a1d",
    "panel": "#1f2124",
    "control": "#2c2f33",
    "hover": "#383c41",
    "faint": "#5a5f66",
    "muted": "#959ba3",
    "text": "#dfe1e4",
    "accent": "#eeae52",
    "on_accent": "#1a1408",
    "failure": "#f0796b",
}
ICON_SIZE = QSize(18, 18)

_FONTS = ["Inter", "Segoe UI", "Noto Sans", "Cantarell"]
_FONT_PIXELS = 12


def colour(name: str, opacity: float = 1.0) -> QColor:
    shade = QColor(COLOURS[name])
    shade.setAlphaF(opacity)
    return shade


@cache
def icon(name: str) -> QIcon:
    drawing = QIcon(str(resource("icons", f"{name}.svg")))
    dimmed = drawing.pixmap(ICON_SIZE)
    with QPainter(dimmed) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(dimmed.rect(), colour("faint"))
    drawing.addPixmap(dimmed, QIcon.Mode.Disabled)
    return drawing


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    application.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    application.setPalette(_palette())
    font = application.font()
    font.setFamilies([*_FONTS, font.family()])
    font.setPixelSize(_FONT_PIXELS)
    font.setFeature(QFont.Tag("calt"), 0)  # Inter would show a file's 15x15 as 15×15
    application.setFont(font)
    QDir.setSearchPaths("icons", [str(resource("icons"))])
    sheet = Template(resource("theme.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(COLOURS))


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colour("control"), colour("window"))
    palette.setColor(role.Base, colour("backdrop"))
    palette.setColor(role.Highlight, colour("accent"))
    palette.setColor(role.HighlightedText, colour("on_accent"))
    palette.setColor(role.PlaceholderText, colour("muted"))
    for lettering in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(lettering, colour("text"))
        palette.setColor(QPalette.ColorGroup.Disabled, lettering, colour("faint"))
    return palette
