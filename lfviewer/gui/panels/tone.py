"""The sliders of a tone, for the whole scene and for a layer."""

from PySide6.QtWidgets import QWidget

from lfviewer.editing.edits import LIMITS, Tone
from lfviewer.gui.model.observable import Binding
from lfviewer.gui.widgets.form import Form
from lfviewer.gui.widgets.sliders import Scale

_SIGNED_HUNDRED = Scale(-1, 1, decimals=0, factor=100)
_LIGHT = {
    "exposure": (Scale(*LIMITS["exposure"]), "In stops"),
    "contrast": (_SIGNED_HUNDRED, "From soft to hard"),
    "highlights": (_SIGNED_HUNDRED, "Darken or brighten the light parts"),
    "shadows": (_SIGNED_HUNDRED, "Darken or brighten the dark parts"),
}
_COLOUR = {
    "temperature": (_SIGNED_HUNDRED, "White balance, from cool to warm"),
    "tint": (_SIGNED_HUNDRED, "White balance, from green to magenta"),
    "hue": (Scale(*LIMITS["hue"], decimals=0, unit="°"), "Turn all colours round the colour wheel"),
    "saturation": (_SIGNED_HUNDRED, "From grey to vivid"),
}


def add_tone(form: Form, tone: Binding[Tone], picker: QWidget) -> None:
    for heading, settings, buttons in (("Light", _LIGHT, []), ("Colour", _COLOUR, [picker])):
        form.heading(heading, *buttons)
        for name, (scale, tip) in settings.items():
            slider = form.slider(name.title(), tone.field(name), scale, tip)
            slider.slider.setObjectName(name)  # the theme colours some of the grooves
