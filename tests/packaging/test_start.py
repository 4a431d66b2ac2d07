"""The set-up script, with every program that it would start replaced by a recorder."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

PACKAGING = Path(__file__).parents[2] / "packaging"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these play a Linux machine")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A bare Debian machine on which a command fails if it holds one of the words in `failing`."""
    spec = importlib.util.spec_from_file_location("start", PACKAGING / "start.py")
    start = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(start)
    failing = {"nvidia-smi", "pip --version", "pip show", "sudo"}
    machine = SimpleNamespace(start=start, commands=[], failing=failing, missing=set(), cards="")

    def call(command, **_):
        line = " ".join(map(str, command))
        machine.commands.append(line)
        if "-m venv" in line:
            start.interpreter(tmp_path / ".venv").parent.mkdir(parents=True, exist_ok=True)
            start.interpreter(tmp_path / ".venv").touch()
        return int(any(words in f"{line}\n" for words in failing))

    def run(command, **_):
        return SimpleNamespace(returncode=call(command), stdout=machine.cards, stderr="pip's cause")

    (tmp_path / "pyproject.toml").write_text("first")
    start.ROOT = tmp_path
    start.subprocess = SimpleNamespace(call=call, run=run, PIPE=None)
    start.sys = SimpleNamespace(**vars(sys))
    start.succeeds = lambda *command: call(command) == 0
    start.loads = lambda library: library not in machine.missing
    start.shutil = SimpleNamespace(which=lambda tool: tool == "apt-get")
    monkeypatch.delenv("LFVIEWER_TORCH_INDEXES", raising=False)
    monkeypatch.delenv("LFVIEWER_TORCH_BUILD", raising=False)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    return machine


def installs(machine):
    return [line.split("pip install ")[1] for line in machine.commands if "pip install " in line]


def test_a_bare_machine_gets_the_cpu_build_and_then_the_sample(machine):
    assert machine.start.main([]) == 0
    pip, torch, project = installs(machine)
    assert pip == "--upgrade pip"
    assert torch.endswith("+cpu")
    assert project.startswith("--editable")
    assert machine.commands[-1].endswith(".venv/bin/lfviewer --sample")


def plug_in(machine, cards, platform="linux"):
    """`cards` is nvidia-smi's answer: a line of compute capability and driver for each."""
    machine.failing.remove("nvidia-smi")
    machine.cards, machine.start.sys.platform = cards, platform


def test_an_old_pip_that_cannot_be_upgraded_is_still_tried(machine, capsys):
    machine.failing.add("--upgrade pip")
    assert machine.start.main(["install"]) == 0
    assert "pip could not be upgraded" in capsys.readouterr().out


def test_without_a_card_pypi_is_the_last_resort_and_the_cause_is_shown(machine, capsys):
    machine.failing.add("+cpu")
    assert machine.start.main(["install"]) == 0
    _, _, from_index, last_resort, _ = installs(machine)
    assert "/whl/cpu --retries 1" in from_index
    assert last_resort == machine.start.TORCH
    said = capsys.readouterr().out
    assert said.index("pip's cause") < said.index("PyPI's build")


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize(
    ("cards", "build", "remark"),
    [
        ("8.9, 580.95.05", "cu130", ""),
        ("7.5, 581.29", "cu130", ""),
        ("12.0, 590.44", "cu130", ""),
        ("7.0, 580.95.05", "cu126", ""),
        ("5.0, 580.95.05", "cu126", ""),
        ("8.6, 535.183.01", "cu126", ""),
        ("8.9, 580.95\n6.1, 580.95", "cu126", ""),
        ("6.1, 580.95\n12.0, 580.95", "cu130", ""),
        ("12.0, 570.86", "cpu", "driver 580 or newer, not 570"),
        ("8.6, 515.65", "cpu", "driver 525 or newer, not 515"),
        ("3.7, 525.60", "cpu", "no build for compute capability 3.7"),
        ('Field "compute_cap" is not a valid field to query.', "cpu", "driver is too old"),
    ],
)
def test_the_build_suits_the_cards_and_the_driver(machine, capsys, platform, cards, build, remark):
    plug_in(machine, cards, platform)
    assert machine.start.main(["install"]) == 0
    from_pypi = (platform, build) in [("linux", "cu130"), ("win32", "cpu")]
    assert installs(machine)[1] == machine.start.TORCH + ("" if from_pypi else f"+{build}")
    said = capsys.readouterr().out
    assert remark in said
    assert ("will not be used" in said) == bool(remark)


def test_a_mac_gets_the_build_from_pypi(machine):
    machine.start.sys.platform = "darwin"
    assert machine.start.main(["install"]) == 0
    assert installs(machine)[1] == machine.start.TORCH


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_a_card_never_gets_another_build_than_its_own(machine, monkeypatch, platform):
    plug_in(machine, "6.1, 580.95", platform)
    machine.failing.add("+cu126")
    with pytest.raises(SystemExit, match=r"cu126 build could not.*LFVIEWER_TORCH_BUILD=cpu"):
        machine.start.main(["install"])
    assert "/whl/cu126 " in installs(machine)[-1]
    monkeypatch.setenv("LFVIEWER_TORCH_BUILD", "cpu")
    assert machine.start.main(["install"]) == 0
    assert installs(machine)[-2] == machine.start.TORCH + ("+cpu" if platform == "linux" else "")


def test_a_build_that_was_asked_for_has_no_substitute(machine, tmp_path):
    machine.failing.add("+cpu")
    with pytest.raises(SystemExit, match="cpu build could not"):
        machine.start.prepare_environment(tmp_path / ".venv", "cpu")


def test_a_python_without_the_tested_version_gets_another(machine):
    plug_in(machine, "8.9, 580.95")
    machine.failing.add(machine.start.TORCH)
    assert machine.start.main(["install"]) == 0
    assert installs(machine)[1:3] == [machine.start.TORCH, "torch"]


def test_it_installs_again_only_when_the_project_file_changes(machine, tmp_path):
    machine.start.main(["install"])
    machine.commands.clear()
    machine.start.main(["test", "-k", "depth"])
    assert machine.commands == [f"{tmp_path}/.venv/bin/python -m pytest -k depth"]
    (tmp_path / "pyproject.toml").write_text("second")
    machine.start.main(["install"])
    assert installs(machine)


def test_failures_are_not_passed_over(machine):
    machine.failing.add("--editable")
    with pytest.raises(SystemExit, match="installation failed"):
        machine.start.main(["test"])
    machine.failing.symmetric_difference_update({"--editable", "-m pytest"})
    assert machine.start.main(["test"]) == 1
    assert sum("--editable" in arguments for arguments in installs(machine)) == 2


def test_missing_libraries_are_installed_where_permitted(machine, monkeypatch):
    machine.missing.add("libxcb-cursor.so.0")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert machine.start.main(["install"]) == 0
    assert machine.commands[-1] == "sh -c apt-get update; apt-get install -y libxcb-cursor0"


def test_otherwise_the_one_command_is_printed(machine, capsys):
    machine.missing.update({"libEGL.so.1", "libGL.so.1"})
    assert machine.start.main(["install"]) == 1
    assert (
        "sudo sh -c 'apt-get update; apt-get install -y libegl1 libgl1'" in capsys.readouterr().out
    )
    assert not any("apt-get" in line for line in machine.commands)


def test_the_menu_entry_points_at_the_bundle_wherever_it_lies(tmp_path):
    bundle = shutil.copytree(PACKAGING, tmp_path / "my 100% $apps")
    (bundle / "lfviewer.svg").touch()
    environment = {**os.environ, "XDG_DATA_HOME": str(tmp_path)}
    subprocess.run([bundle / "add-to-menu.sh"], env=environment, check=True)
    entry = (tmp_path / "applications" / "lfviewer.desktop").read_text().splitlines()
    commands = [line for line in entry if line.startswith("Exec=")]
    assert commands == [rf'Exec="{tmp_path}/my 100%% \\$apps/lfviewer" open %f']
    assert (tmp_path / "icons/hicolor/scalable/apps/lfviewer.svg").exists()
