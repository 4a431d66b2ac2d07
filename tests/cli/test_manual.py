"""The manual's `sh` and `python` blocks run on a tiny field; its slow `console` ones must parse."""

import re
import shlex
from pathlib import Path

import pytest
import torch
import typer
from safetensors.torch import save_file

import lfviewer
from lfviewer.cli import main
from lfviewer.cli.app import app
from lfviewer.style.download import vgg_path
from lfviewer.style.vgg import VggFeatures
from tests.synthetic import card_scene

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {path.name: path.read_text("utf-8") for path in [*DOCS.glob("*.md"), DOCS / "../README.md"]}
CLI, API = PAGES["cli.md"], PAGES["api.md"]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert found
    return "".join(found)


def parse(line):
    """The values of a command line's options, without running it."""
    command, words = typer.main.get_group(app), shlex.split(line.partition("lfviewer")[2])
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    return command.make_context("lfviewer", words).params


@pytest.fixture
def workshop(tmp_path, monkeypatch, offline):
    """A folder that holds `scene`, and a cache with an untrained VGG in place of the download."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LFVIEWER_CACHE", str(tmp_path / "cache"))
    lfviewer.save(card_scene((5, 5), (32, 40)), "scene")
    torch.manual_seed(0)
    weights = VggFeatures("vgg16", torch.device("cpu"), torch.float32).state_dict()
    vgg_path().parent.mkdir(parents=True)
    save_file({name: tensor.contiguous() for name, tensor in weights.items()}, vgg_path())


@pytest.mark.parametrize("page", ["cli.md", "objects.md", "README.md"])
def test_the_commands_run(workshop, page):
    for line in blocks(PAGES[page], "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
        for output in re.findall(r"-o (\w+)", line):
            assert any(Path().glob(f"{output}*")), line


@pytest.mark.parametrize("line", blocks(CLI + PAGES["methods.md"], "console").splitlines())
def test_the_slow_commands_parse(workshop, line):
    Path("refocusnet-rhombus.safetensors").touch()
    assert parse(line)


def test_a_mistyped_value_would_not_parse():
    with pytest.raises(typer.BadParameter):
        parse("lfviewer train epinet --steps banana")


@pytest.mark.filterwarnings("ignore:Without the selection model")
def test_the_examples_run(workshop):
    for page in ("README.md", "style.md", "objects.md", "api.md"):
        exec(blocks(PAGES[page], "python"), {})
    assert lfviewer.load("painted").grid == (5, 5)
    assert Path("cloud.ply").is_file()


def test_the_page_names_every_command_and_only_real_options():
    commands = typer.main.get_group(app).commands
    assert {name for name in commands if f"`{name}`" not in CLI} == set()
    commands = [*commands.values(), *commands["train"].commands.values()]
    options = {name for command in commands for option in command.params for name in option.opts}
    assert set(re.findall(r"(?<![\w-])--[a-z-]*[a-z]", CLI)) - options == {"--help"}
