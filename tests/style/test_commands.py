import json
from pathlib import Path

import pytest

import lfviewer
from lfviewer.cli import main
from lfviewer.formats.images import read_image


def test_stylize_then_score(tiny, vgg_file, tmp_path, capsys):
    source, output, sheet = (str(tmp_path / name) for name in ("in", "out", "sheet.png"))
    lfviewer.save(tiny, source)
    command = [
        "stylize",
        source,
        "--style",
        "woodcut",
        "--quality",
        "draft",
        "--depth-range",
        "-9",
        "9",
        "-o",
    ]
    assert main([*command, output]) == 0
    assert lfviewer.load(output).views.shape == tiny.views.shape
    assert main([*command, output]) == 1
    assert main([*command, source, "--force"]) == 1
    assert "never replaced" in capsys.readouterr().err

    assert main(["score", source, output, "--json"]) == 0
    numbers = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert 20 < numbers["edited"]["lfec"] < 60
    assert main(["score", source, output, "--sheet", sheet]) == 0
    printed = capsys.readouterr().out
    assert f"{numbers['edited']['lfec']:.1f} dB" in printed
    assert "ground truth" in printed
    assert len(read_image(sheet)) > 64
    view = str(next(Path(source).glob("*.png")))
    assert main(["score", source, output, "--sheet", view, "--force"]) == 1
    assert "never replaced" in capsys.readouterr().err


def test_fields_of_different_sizes_are_not_scored(tiny, scene, tmp_path, capsys):
    lfviewer.save(tiny, tmp_path / "a")
    lfviewer.save(scene, tmp_path / "b")
    assert main(["score", str(tmp_path / "a"), str(tmp_path / "b")]) == 1
    assert "differ in size" in capsys.readouterr().err
