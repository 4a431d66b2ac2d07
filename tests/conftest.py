import os
from functools import cache
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from safetensors.torch import save_file

import lfviewer
from lfviewer.devices import available_devices
from lfviewer.style.vgg import VggFeatures

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LFVIEWER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("LFVIEWER_DATA")
    if not folder:
        pytest.skip("LFVIEWER_DATA does not name a folder of real light fields")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def real(data):
    """real("hci/cotton") is that light field, loaded once."""
    return cache(lambda name: lfviewer.load(data / name))


@pytest.fixture(params=available_devices(), ids=str)
def device(request):
    return request.param


@pytest.fixture(scope="session")
def untrained_vgg(tmp_path_factory):
    """Random weights paint nothing handsome, but they need no download."""
    path = tmp_path_factory.mktemp("vgg") / "vgg16.safetensors"
    with torch.random.fork_rng():
        torch.manual_seed(0)
        weights = VggFeatures("vgg16", torch.device("cpu")).state_dict()
    save_file({name: 2.5 * w.float().contiguous() for name, w in weights.items()}, path)
    return path


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """With no connection, and no selection model from an earlier download."""

    def no_network(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("lfviewer.selection.sam.cache_folder", lambda name: tmp_path / name)
    monkeypatch.setattr("huggingface_hub.HfFileSystem", no_network)
