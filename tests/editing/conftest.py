from dataclasses import replace

import numpy as np
import pytest

import lfviewer
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.project import Project, Stylisation
from lfviewer.focus.camera import Camera
from lfviewer.style.options import StyleOptions
from tests.synthetic import card_scene


@pytest.fixture(autouse=True)
def own_recovery_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def source(tmp_path):
    """A small light field, as loaded from work/scène 1."""
    lfviewer.save(card_scene((3, 3), (32, 40)), tmp_path / "work" / "scène 1")
    return lfviewer.load(tmp_path / "work" / "scène 1")


@pytest.fixture
def project(source):
    """One with edits, a camera and a half-finished stylisation."""
    painting = source.origin.path.with_name("painting.jpg")
    painting.touch()
    edits = Edits(tone=Tone(exposure=0.5), zones=(Zone(0.0, 1.0, Tone(tint=0.1)),))
    options = StyleOptions(quality="draft", depth_range=(0, 1))
    painted = Stylisation(str(painting), options, edits, ~source.views, np.eye(3, dtype=bool))
    camera = Camera(focus=0.5, tilt=(0.1, 0))
    return replace(Project.of(source), edits=edits, camera=camera, stylisations=(painted,))
