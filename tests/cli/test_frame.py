import io
import subprocess
import sys

import cv2
import pytest

import lfviewer.formats
from lfviewer.cli import main
from lfviewer.cli.common import run
from lfviewer.jobs import Progress

NO_MEMORY = "there is not enough memory for this job"


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from lfviewer.cli import main; main(['--help']); main(['refocus', '-h']);"
        "sys.exit(' '.join({'numpy', 'cv2', 'numba', 'torch', 'PySide6'} & set(sys.modules)) or 0)"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "look-around" in shown.stdout
    assert "--aperture" in shown.stdout


def test_the_package_runs_as_a_module():
    shown = subprocess.run([sys.executable, "-m", "lfviewer", "--version"], capture_output=True)
    assert shown.stdout.startswith(b"lfviewer 0.")


@pytest.fixture
def opened(monkeypatch):
    calls = []
    monkeypatch.setattr("lfviewer.gui.run", lambda path, sample: calls.append((path, sample)) or 0)
    return calls


def test_no_command_opens_the_window(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene").mkdir()
    assert [main(line) for line in ([], ["--sample"], ["scene"], ["open", "scene"])] == [0] * 4
    named = [(path and path.name, sample) for path, sample in opened]
    assert named == [(None, False), (None, True), ("scene", False), ("scene", False)]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [(["no/such/folder"], 1, "does not exist"), (["refocs", "x"], 2, "No such command")],
)
def test_a_slip_of_the_finger_opens_no_window(opened, capsys, line, status, message):
    assert main(line) == status
    assert message in capsys.readouterr().err
    assert not opened


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (MemoryError(), 1, NO_MEMORY),
        (RuntimeError("DefaultCPUAllocator: can't allocate"), 1, NO_MEMORY),
        (cv2.error("OpenCV: (-4:Insufficient memory) Failed to allocate"), 1, NO_MEMORY),
        (PermissionError(13, "Permission denied", "a.png"), 1, "a.png: Permission denied"),
    ],
)
def test_a_job_that_is_stopped_ends_in_one_line(
    monkeypatch, capsys, tmp_path, failure, status, message
):
    def load_job(*_):
        yield Progress("Reading", 0.5)
        raise failure

    monkeypatch.setattr(lfviewer.formats, "load_job", load_job)
    assert main(["video", str(tmp_path / "scene"), "-o", str(tmp_path / "a.mp4")]) == status
    assert capsys.readouterr().err.strip() == f"lfviewer: {message}"


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_shows_on_a_terminal_only(monkeypatch, terminal):
    class Stream(io.StringIO):
        def isatty(self):
            return terminal

    def job():
        yield Progress("Counting", 0.5)
        return 7

    monkeypatch.setattr(sys, "stderr", Stream())
    assert run(job()) == 7
    assert ("Counting  50%" in sys.stderr.getvalue()) is terminal
