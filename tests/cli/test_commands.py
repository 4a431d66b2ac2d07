import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lfviewer
from lfviewer.cli import main
from lfviewer.formats.images import read_image
from lfviewer.formats.pfm import read_pfm
from lfviewer.scores import psnr
from tests.synthetic import card_scene

SCENE = card_scene((5, 5), (48, 64))


@pytest.fixture(autouse=True)
def scene_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lfviewer.save(SCENE, "scene")


@pytest.fixture
def command(capsys):
    def run(line, status=0):
        assert main(shlex.split(line)) == status
        shown = capsys.readouterr()
        return shown.err if status else shown.out

    return run


@pytest.mark.parametrize(
    ("options", "controls", "said"),
    [
        ("", {}, "refocusnet"),
        ("--engine all-views", {"engine": "all-views"}, "all-views"),
        (
            "--aperture 0.8 --blades 5 --viewpoint -0.5 1 --tilt 0.2 -0.1 --linear-light",
            {
                "aperture": 0.8,
                "blades": 5,
                "viewpoint": (-0.5, 1),
                "tilt": (0.2, -0.1),
                "linear_light": True,
            },
            "cannot render a smaller aperture",
        ),
    ],
)
def test_refocus_writes_what_the_api_gives(command, options, controls, said):
    assert said in command(f"refocus scene --focus -0.4 -o a.png {options}")
    expected = lfviewer.refocus(SCENE, -0.4, **controls)
    np.testing.assert_allclose(read_image("a.png"), 255 * expected, atol=0.51)


@pytest.mark.parametrize(
    ("option", "part"), [("", np.s_[16:32, 20:44]), ("--at 6 5", np.s_[2:7, 2:-2])]
)
def test_without_a_focus_the_scene_gives_one(command, option, part):
    command(f"refocus scene -o a.png --engine all-views {option}")
    assert psnr(read_image("a.png")[part], SCENE.views[2, 2][part]) > 38


def test_the_orientation_can_be_overridden(command):
    command(
        "refocus scene --focus -1 --engine all-views -o a.png"
        " --orientation reverse-rows,reverse-columns"
    )
    assert psnr(read_image("a.png")[16:32, 20:44], SCENE.views[2, 2, 16:32, 20:44]) > 50


def test_depth_writes_the_estimate_and_scores_it(command):
    assert "bad pixels" in command("depth scene -o a.pfm")
    np.testing.assert_array_equal(read_pfm("a.pfm"), lfviewer.estimate_depth(SCENE))


@pytest.mark.parametrize(
    "line",
    [
        "refocus scene --focus 0 -o out.png",
        "depth scene -o out.pfm",
        "video scene -o out.mp4",
        "stack scene --count 2 -o out.gif",
        "pull scene --frames 2 -o out.mp4",
        "look-around scene --frames 2 -o out.mp4",
    ],
)
def test_an_output_is_replaced_only_with_force(command, line):
    output = Path(line.split()[-1])
    output.write_bytes(b"earlier")
    # With no such source, this message shows that the output is checked first.
    refusal = command(line.replace("scene", "missing"), 1)
    assert refusal == f"lfviewer: {output}: already exists; add --force to replace it\n"
    assert output.read_bytes() == b"earlier"
    command(f"{line} --force")
    assert output.stat().st_size > 100


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("refocus missing --focus 0 -o a.png", "missing"),
        ("refocus scene --focus 0 -o a.txt", "must end in"),
        ("refocus scene --focus nan -o a.png", "focus must"),
        ("refocus scene --focus 0 -o a.png --aperture 5", "aperture must"),
        ("refocus scene --focus 0 -o a.png --device toaster", "toaster"),
        ("refocus scene --focus 0 -o a.png --orientation sideways", "sideways"),
        ("refocus scene --focus 0 --at 1 1 -o a.png", "either"),
        ("refocus scene --at 64 0 -o a.png", "outside the picture"),
        ("refocus scene --focus 0 -o notes.txt/a.png", "is a file, not a folder"),
        ("depth scene -o a.pfm --weights notes.txt", "notes.txt"),
        ("refocus scene --focus 0 -o a.png --weights notes.txt", "notes.txt"),
        ("stack scene -o scene --force", "never replaced"),
        ("stack scene -o a --count 1", "2 to"),
        ("pull scene -o a.mp4 --aperture 0", "everything in focus"),
        ("video scene -o a.mp4 --fps 0", "fps"),
        ("video scene scene scene scene -o a.mp4", "1 to 3"),
        ("video scene scene -o a.mp4 --label one", "labels"),
        ("bench scene --only nothing", "all-views"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, line, message):
    Path("notes.txt").write_text("not weights")
    before = sorted(Path().rglob("*"))
    [shown] = command(line, 1).splitlines()
    assert message in shown
    assert sorted(Path().rglob("*")) == before


def test_info_prints_to_a_code_page_that_lacks_its_symbols():
    Path("scene").rename("сцена 猫")
    command = [sys.executable, "-m", "lfviewer", "info", "сцена 猫"]
    shown = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1251"})
    assert "5x5 of 64x48 pixels" in shown.decode("cp1251")
    assert "сцена \\u732b" in shown.decode("cp1251")
