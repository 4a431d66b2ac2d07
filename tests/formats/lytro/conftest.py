import pytest

from lfviewer.formats.lytro import decode_job
from lfviewer.jobs import finish
from tests.formats.lytro.camera import Camera


@pytest.fixture(scope="session")
def camera():
    return Camera()


@pytest.fixture(scope="session")
def small_camera():
    return Camera(shape=(360, 400))


@pytest.fixture
def decode(tmp_path):
    """Decodes bytes as a file that lies too deep to find another test's white images."""

    def decode(contents, name="IMG_0001.lfr"):
        path = tmp_path / "home/photos/2015/trip" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)
        return finish(decode_job(path))

    return decode
