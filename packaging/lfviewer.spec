# PyInstaller's recipe, run by bundle.py. Only the Linux bundle has been tried.

import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import lfviewer
from lfviewer.locations import resource

HERE = Path(SPECPATH)
SVG_ICON = resource("icons", "lfviewer.svg")


def painted_icon():
    """A PNG, which PyInstaller turns into the .ico or .icns that the system wants."""
    image = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(SVG_ICON)).render(painter)
    path = str(Path(workpath, "lfviewer.png"))
    image.save(path)
    return path


def numba_modules():
    """These stay source files: frozen, numba would compile them anew in each working folder."""
    package = Path(lfviewer.__file__).parent
    for file in package.rglob("*.py"):
        if re.search(rb"cache=True|@kernel", file.read_bytes()):
            yield ".".join(file.relative_to(package.parent).with_suffix("").parts)


def is_needed(entry):
    """torch's wheel also holds what it takes to compile against it and to test it."""
    parts = Path(entry[0]).parts
    if parts[:2] == ("torch", "bin"):
        return parts[2].startswith("torch_shm_manager")
    return parts[:2] not in [("torch", "include"), ("torch", "test"), ("torch", "share")]


analysis = Analysis(
    [str(HERE / "launcher.py")],
    # Much of lfviewer is imported by name, on first use.
    hiddenimports=[
        *collect_submodules("lfviewer"),
        *collect_submodules("transformers.models.sam2"),
        "lfviewer_resources",
    ],
    datas=[*collect_data_files("lfviewer_resources"), *copy_metadata("lfviewer")],
    module_collection_mode=dict.fromkeys(numba_modules(), "py"),
    excludes=["tkinter", "torch.testing._internal.distributed", "torch.utils.tensorboard"],
)
archive, icon = PYZ(analysis.pure), painted_icon()


def program(name, console):
    return EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        upx=False,
    )


programs = [program("lfviewer", console=sys.platform != "darwin")]
if sys.platform == "win32":  # there a program either has a console or has none
    programs.append(program("lfviewer-window", console=False))
files = [list(filter(is_needed, entries)) for entries in (analysis.binaries, analysis.datas)]
folder = COLLECT(*programs, *files, name="lfviewer", upx=False)

extras = [HERE.parent / "LICENSE"]
if sys.platform == "linux":
    extras += [SVG_ICON, HERE / "lfviewer.desktop", HERE / "add-to-menu.sh"]
for extra in extras:
    shutil.copy(extra, folder.name)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="lfviewer.app",
        icon=icon,
        bundle_identifier="org.lfviewer.lfviewer",
        version=version("lfviewer"),
        info_plist={"NSHighResolutionCapable": True},
    )
