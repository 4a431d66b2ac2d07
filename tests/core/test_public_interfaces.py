"""Dependencies have no upper bounds, so any release may drop a private name of theirs."""

import ast
import re
from pathlib import Path

import pytest

import lfviewer

PRIVATE = re.compile(r"unsafe|_(?!_.*__$).*")


def private_uses(source):
    """The dotted names in `source` that reach into a private part of another library."""
    nodes, imported, used = list(ast.walk(ast.parse(source))), {}, set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                used.add(prefix + alias.name)
                bound = alias.name if alias.asname else alias.name.split(".")[0]
                imported[alias.asname or bound] = prefix + bound

    def dotted(node):
        match node:
            case ast.Name(name):
                return imported.get(name)
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr"), [owner, ast.Constant(name), *_]
            ):
                return dotted(owner) and f"{dotted(owner)}.{name}"
            case ast.Call(function, [ast.Constant(name), *_]) if (
                dotted(function) == "importlib.import_module"
            ):
                return name
        return None

    used.update(filter(None, map(dotted, nodes)))
    foreign = (name for name in used if name.split(".")[0] != "lfviewer")
    return sorted(name for name in foreign if any(map(PRIVATE.fullmatch, name.split("."))))


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("from _thread import start_new_thread", ["_thread.start_new_thread"]),
        ("from numba.np.unsafe import ndarray", ["numba.np.unsafe.ndarray"]),
        ("import torch.nn\ntorch.cpu._init_amx()", ["torch.cpu._init_amx"]),
        ("import numpy as np\ngetattr(np, '_core', None)", ["numpy._core"]),
        ("from importlib import import_module\nimport_module('torch._C')", ["torch._C"]),
        ("import torch\nfrom lfviewer import _HOMES\ntorch.__version__, self._torch", []),
    ],
)
def test_private_names_are_recognised(source, found):
    assert private_uses(source) == found


def test_the_source_uses_only_public_interfaces():
    files = sorted(Path(lfviewer.__file__).parent.rglob("*.py"))
    assert files
    assert not [(file, name) for file in files for name in private_uses(file.read_bytes())]
