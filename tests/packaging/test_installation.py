"""Installing outside the checkout. The libraries are borrowed, so nothing is downloaded."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

import lfviewer
from lfviewer.formats.images import read_image
from lfviewer.formats.pfm import read_pfm
from lfviewer.pixels import to_integer
from tests.synthetic import card_scene

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
SCENE = card_scene(shape=(48, 48))


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A copy, since a build in the checkout would pick up what earlier builds left there."""
    copy = tmp_path_factory.mktemp("sources")
    for folder in ("lfviewer", "resources"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, sources)
    return next(folder.glob("*.whl"))


def install(requirement, folder):
    """Install into a new environment, and return its `lfviewer` command."""
    venv.create(folder)
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    # A folder named in a .pth file is searched, but its own .pth files, and with them the
    # editable installation of the checkout, are not read.
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    run(*PIP, "--python", python, "install", *OFFLINE, "--ignore-installed", requirement)
    home = run(python, "-c", "import lfviewer; print(lfviewer.__file__)", cwd=folder)
    assert Path(home.strip()).is_relative_to(folder)
    lfviewer.save(SCENE, folder / "scene")
    return shutil.which("lfviewer", path=paths["scripts"])


def test_the_wheel_holds_every_module_and_resource(sources, wheel):
    expected = {
        f"{package}/{file.relative_to(sources / folder).as_posix()}"
        for folder, package in [("lfviewer", "lfviewer"), ("resources", "lfviewer_resources")]
        for file in (sources / folder).rglob("*")
        if file.is_file() and not file.name.startswith(".")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_wheel_finds_depth_outside_the_checkout(wheel, tmp_path):
    run(install(wheel, tmp_path), "depth", "scene", "-o", "depth.pfm", cwd=tmp_path)
    assert np.median(abs(read_pfm(tmp_path / "depth.pfm") - SCENE.ground_truth)) < 0.07


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_git_url_refocuses_outside_the_checkout(sources, tmp_path):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "All"]):
        run("git", *author, *step, cwd=sources)
    command = install(f"git+{sources.as_uri()}", tmp_path)
    run(command, "refocus", "scene", "--focus", "1", "-o", "sharp.png", cwd=tmp_path)
    expected = to_integer(lfviewer.refocus(SCENE, 1.0))
    np.testing.assert_allclose(read_image(tmp_path / "sharp.png"), expected, atol=1)
