"""Install lfviewer into .venv, then open the sample, run a command or run the tests.

    python3 packaging/start.py                 open the sample
    python3 packaging/start.py ARGUMENTS       run `lfviewer ARGUMENTS`
    python3 packaging/start.py test [OPTIONS]  run `pytest OPTIONS`
    python3 packaging/start.py install         only install

It needs nothing but Python, and installs again only when pyproject.toml has changed.
"""

from __future__ import annotations  # an old Python must get as far as the version check

import ctypes
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST_PYTHON = (3, 11)
TORCH = "torch==2.13.0"  # the tested version
TORCH_INDEXES = "https://download.pytorch.org/whl"
PYPI_BUILD = {"linux": "cu130"}  # of that version; on other systems it is "cpu"

# Its CUDA builds, best first: the least and the greatest compute capability, and the oldest driver.
CUDA_BUILDS = {"cu130": (7.5, math.inf, 580), "cu126": (5.0, 9.0, 525)}

# What Qt's wheels link against and do not bring: library, Debian package, Arch package.
QT_LIBRARIES = [
    ("libEGL.so.1", "libegl1", "libglvnd"),
    ("libGL.so.1", "libgl1", "libglvnd"),
    ("libX11.so.6", "libx11-6", "libx11"),
    ("libX11-xcb.so.1", "libx11-xcb1", "libx11"),
    ("libdbus-1.so.3", "libdbus-1-3", "dbus"),
    ("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
    ("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
    ("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
    ("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
    ("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
    ("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
    ("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
    ("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
    ("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
    ("libxcb-shm.so.0", "libxcb-shm0", "libxcb"),
    ("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
    ("libxcb-util.so.1", "libxcb-util1", "xcb-util"),
    ("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
    ("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
    ("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
    ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
]


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("lfviewer needs Python {}.{} or newer.".format(*OLDEST_PYTHON))

    environment = ROOT / ".venv"
    install_project(environment)
    advice = install_qt_libraries()
    if advice:
        say(advice)
    if arguments == ["install"]:
        return 1 if advice else 0

    python = interpreter(environment)
    if arguments[:1] == ["test"]:
        status = subprocess.call([python, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    else:
        status = subprocess.call([python.with_name("lfviewer"), *(arguments or ["--sample"])])
    if status and advice:
        say(advice)  # again, below Qt's own and less helpful words
    return status


def install_project(environment: Path) -> None:
    # An editable install points at its checkout, so a moved checkout is installed again too.
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    receipt = environment / "lfviewer-installed"
    if receipt.exists() and receipt.read_bytes() == wanted and interpreter(environment).exists():
        return
    python = prepare_environment(environment, os.environ.get("LFVIEWER_TORCH_BUILD"))
    say("Installing lfviewer and its libraries.")
    if not pip_install(python, "--editable", f"{ROOT}[dev]"):
        sys.exit("The installation failed, for the reason above. Run this again to carry on.")
    receipt.write_bytes(wanted)


def prepare_environment(environment: Path, build: str | None) -> Path:
    """Make a virtual environment with a `build` of torch, or the best one. Return its Python."""
    python = interpreter(environment)
    if not succeeds(python, "-m", "pip", "--version"):
        say(f"Making {environment}.")
        if subprocess.call([sys.executable, "-m", "venv", environment]):
            sys.exit("Python's venv module failed. On Debian or Ubuntu, install python3-venv.")
    # Debian 12's pip rejects the names in PyTorch's index.
    if not pip_install(python, "--upgrade", "pip"):
        say("pip could not be upgraded, for the reason above. Going on with this one.")
    if succeeds(python, "-m", "pip", "show", "torch"):
        return python

    chosen = build or best_build()
    say(f"Installing PyTorch's {chosen} build. This can take a few minutes.")
    if install_torch(python, chosen):
        return python
    if chosen == "cpu" and sys.platform == "linux" and not build:
        say("That failed, for the reason above. PyPI's build also runs on a CPU, but is larger.")
        if install_torch(python, PYPI_BUILD["linux"]):
            return python
    way_out = "" if chosen == "cpu" else " To do without the GPU, set LFVIEWER_TORCH_BUILD=cpu."
    sys.exit(f"PyTorch's {chosen} build could not be installed, for the reason above.{way_out}")


def install_torch(python: Path, build: str) -> bool:
    if build == PYPI_BUILD.get(sys.platform, "cpu"):
        if pip_install(python, TORCH):
            return True
        say(f"{TORCH} may not exist for this Python, so pip picks a version.")
        return pip_install(python, "torch")
    # pip's own sources go first, for a local mirror. They seldom hold it, so that error waits.
    requirement = f"{TORCH}+{build}"
    command: list[str | Path] = [python, "-m", "pip", "install", requirement]
    first = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    if first.returncode == 0:
        return True
    index = f"{os.environ.get('LFVIEWER_TORCH_INDEXES', TORCH_INDEXES)}/{build}"
    if pip_install(python, requirement, "--index-url", index, "--retries", "1", "--timeout", "10"):
        return True
    say(f"pip's own sources did not supply it either:\n{first.stderr}")
    return False


def best_build() -> str:
    """The build that runs on the newest NVIDIA card that any does, and then on most others."""
    if not succeeds("nvidia-smi", "--list-gpus"):
        return "cpu"
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, errors="replace").stdout
    found = re.findall(r"^(\d+\.\d+), (\d+)", answer, re.MULTILINE)
    cards = sorted(((float(capability), int(driver)) for capability, driver in found), reverse=True)

    def runs_on(build: str) -> list[bool]:
        least, greatest, oldest = CUDA_BUILDS[build]
        return [least <= level <= greatest and driver >= oldest for level, driver in cards]

    best = max(CUDA_BUILDS, key=runs_on)
    if any(runs_on(best)):
        return best
    say(f"The NVIDIA card will not be used: {why_unsupported(cards)}.")
    return "cpu"


def why_unsupported(cards: list[tuple[float, int]]) -> str:
    if not cards:
        return "its driver is too old to report its compute capability"
    capability, driver = cards[0]
    drivers = [oldest for low, high, oldest in CUDA_BUILDS.values() if low <= capability <= high]
    if not drivers:
        return f"PyTorch has no build for compute capability {capability}"
    return f"it needs driver {min(drivers)} or newer, not {driver}. Update it, then delete .venv"


def install_qt_libraries() -> str | None:
    """Install what is missing if that needs no password. Otherwise return what to do."""
    missing = missing_qt_libraries()
    if not missing:
        return None
    command = system_install_command(missing)
    if command is None:
        return "The window needs these libraries: " + ", ".join(row[0] for row in missing)
    as_root = ["sh", "-c", command]
    is_root = sys.platform != "win32" and os.geteuid() == 0
    if is_root or succeeds("sudo", "-n", "true"):
        say("Installing the system libraries that Qt needs.")
        if subprocess.call(as_root if is_root else ["sudo", "-n", *as_root]) == 0:
            return None
    by_hand = command if is_root else shlex.join(["sudo", *as_root])
    return f"The window needs some system libraries. This installs them:\n\n    {by_hand}\n"


def missing_qt_libraries() -> list[tuple[str, str, str]]:
    return [row for row in QT_LIBRARIES if sys.platform == "linux" and not loads(row[0])]


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def system_install_command(missing: list[tuple[str, str, str]]) -> str | None:
    libraries, debian, arch = (sorted(set(names)) for names in zip(*missing))  # noqa: B905 (3.9)
    rpm = " ".join(f'"{library}()(64bit)"' for library in libraries)
    commands = {
        "apt-get": f"apt-get update; apt-get install -y {' '.join(debian)}",
        "dnf": f"dnf install -y {rpm}",
        "zypper": f"zypper install -y {rpm}",
        "pacman": f"pacman -S --needed --noconfirm {' '.join(arch)}",
    }
    return next((command for tool, command in commands.items() if shutil.which(tool)), None)


def interpreter(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def pip_install(python: Path, *arguments: str) -> bool:
    return subprocess.call([python, "-m", "pip", "install", *arguments]) == 0


def succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def say(message: str) -> None:
    print(f"==> {message}", flush=True)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
