"""Small, quiet plots."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from lfviewer.gui.theme import colour


class Plot(pg.PlotWidget):
    """One that the mouse cannot zoom or pan, with a bottom axis only."""

    def __init__(self, name: str, height: int) -> None:
        super().__init__(background=colour("panel"), enableMenu=False)
        self.setAccessibleName(name)
        self.setFixedHeight(height)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.hideAxis("left")
        font = self.font()
        font.setPixelSize(10)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(colour("hover"))
            axis.setTextPen(colour("muted"))
            axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=0, tickTextOffset=3)
