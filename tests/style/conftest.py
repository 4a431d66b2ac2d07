import shutil

import pytest

import lfviewer
from lfviewer.errors import DownloadError
from lfviewer.jobs import finish
from lfviewer.locations import cache_folder
from lfviewer.style.download import download_job
from tests.synthetic import card_scene


@pytest.fixture(autouse=True)
def no_checkpoints():
    shutil.rmtree(cache_folder("style"), ignore_errors=True)


@pytest.fixture(scope="session")
def vgg_file():
    try:
        return finish(download_job())
    except DownloadError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def scene():
    return card_scene((5, 5), (48, 56), near=1.6, far=-1.3)


@pytest.fixture(scope="session")
def tiny():
    return card_scene((3, 3), (32, 32))


@pytest.fixture(scope="session")
def painted(scene, vgg_file):
    return lfviewer.stylize(scene, "nocturne", quality="draft", disparity=scene.ground_truth)
