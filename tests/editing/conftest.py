from dataclasses import replace

import numpy as np
import pytest

import lfviewer
from lfviewer.editing.edits import Edits, Tone, Zone
from lfviewer.editing.layers import Asset
from lfviewer.editing.project import Project
from lfviewer.focus.camera import Camera
from tests.synthetic import card_scene, painted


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
    """One with edits, a camera, its own depth and a half-finished painting."""
    edits = Edits(tone=Tone(exposure=0.5), zones=(Zone(0.0, 1.0, Tone(tint=0.1)),))
    project = replace(Project.of(source), edits=edits, camera=Camera(focus=0.5, tilt=(0.1, 0)))
    project = replace(project, depth=Asset.of(source.ground_truth))
    return painted(project, source, finished=np.eye(3, dtype=bool))
