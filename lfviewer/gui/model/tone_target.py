"""Which tone the sliders and the white-balance picker set."""

from dataclasses import replace

from lfviewer.editing.edits import Tone
from lfviewer.editing.layers import Layer
from lfviewer.editing.project import Project
from lfviewer.geometry.depth_map import DepthRange
from lfviewer.gui.model.observable import Binding, Value, watch
from lfviewer.gui.model.work import OpenWork


class ToneTarget:
    def __init__(self, work: OpenWork) -> None:
        self._work = work
        self.index = Value[int | None](None)
        """Of a layer, or one past the last for a new one. None is the whole scene."""
        layers, whole = work.project.field("layers"), work.edits.field("tone")
        self.layer = Binding(
            self._layer, self._set_layer, lambda w: watch(w, layers, self.index, work.source_range)
        )
        part = self.layer.field("effect")
        self.tone: Binding[Tone] = Binding(
            lambda: (whole if self.index() is None else part)(),
            lambda new: work.change(self.project_with(new)),
            lambda watcher: watch(watcher, whole, self.layer),
        )
        # A tone under the paint would not show, so the sliders turn back to the whole scene.
        paintings = work.project.through(lambda project: len(project.paintings))
        watch(lambda: self.index.set(None), work.loaded, paintings)

    def project_with(self, tone: Tone) -> Project:
        if self.index() is None:
            return replace(self._work.project(), edits=replace(self._work.edits(), tone=tone))
        return self._project_with(replace(self._layer(), effect=tone))

    def remove_layer(self) -> None:
        project = self._project_with()
        self.index.set(None)
        self._work.change(project)

    def _layer(self) -> Layer:
        """Until there is one, the nearer half of the scene."""
        layers, at = self._work.project().layers, self.index()
        if at is not None and at < len(layers) and isinstance(layers[at].effect, Tone):
            return layers[at]
        far, near = self._work.source_range()
        return Layer(Tone(), DepthRange(round((far + near) / 2, 2), near))

    def _set_layer(self, new: Layer) -> None:
        self._work.change(self._project_with(new))

    def _project_with(self, *new: Layer) -> Project:
        project, at = self._work.project(), self.index()
        if at is None:
            return project
        return project.with_layers([*project.layers[:at], *new, *project.layers[at + 1 :]])
