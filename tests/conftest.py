import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import lfviewer
from lfviewer.devices import available_devices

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
