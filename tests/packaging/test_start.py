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
    machine = SimpleNamespace(start=start, commands=[], failing=failing, missing=set())

    def call(command, **_):
        line = " ".join(map(str, command))
        machine.commands.append(line)
        if "-m venv" in line:
            start.interpreter(tmp_path / ".venv").parent.mkdir(parents=True, exist_ok=True)
            start.interpreter(tmp_path / ".venv").touch()
        return int(any(words in f"{line}\n" for words in failing))

    (tmp_path / "pyproject.toml").write_text("first")
    start.ROOT = tmp_path
    start.subprocess = SimpleNamespace(call=call, DEVNULL=None)
    start.succeeds = lambda *command: call(command) == 0
    start.loads = lambda library: library not in machine.missing
    start.shutil = SimpleNamespace(which=lambda tool: tool == "apt-get")
    monkeypatch.delenv("LFVIEWER_TORCH_INDEXES", raising=False)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    return machine


def installs(machine):
    return [line.split("pip install ")[1] for line in machine.commands if "pip install " in line]


def test_a_bare_machine_gets_the_cpu_build_and_then_the_sample(machine):
    assert machine.start.main([]) == 0
    torch, project = installs(machine)
    assert torch.endswith("+cpu")
    assert project.startswith("--editable")
    assert machine.commands[-1].endswith(".venv/bin/lfviewer --sample")


def test_the_tested_version_is_the_last_resort(machine):
    machine.failing.add("+cpu")
    assert machine.start.main(["install"]) == 0
    _, from_index, last_resort, _ = installs(machine)
    assert "/whl/cpu --retries 1" in from_index
    assert last_resort == machine.start.TORCH


def test_an_nvidia_card_gets_the_cuda_build(machine):
    machine.failing.remove("nvidia-smi")
    machine.start.main(["install"])
    assert installs(machine)[0] == machine.start.TORCH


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
