"""Build the self-contained desktop bundle for this system, in dist/.

    python3 packaging/bundle.py [--gpu [BUILD]]

It is frozen from a plain installation in an environment of its own: one frozen from an editable
installation builds, and then dies at launch.
"""

import argparse
import shutil
import subprocess
import sys

from start import CUDA_BUILDS, ROOT, install_qt_libraries, pip_install, prepare_environment, say


def main() -> int:
    parser = argparse.ArgumentParser(description="Build the desktop bundle in dist/.")
    parser.add_argument(
        "--gpu",
        nargs="?",
        choices=list(CUDA_BUILDS),
        const=next(iter(CUDA_BUILDS)),
        help="include a CUDA build of torch, which adds several GB (default: %(const)s)",
    )
    build = parser.parse_args().gpu or "cpu"  # for the users' cards, whatever this machine has

    work = ROOT / "build" / f"bundle-{build}"
    python = prepare_environment(work / "venv", build)
    # setuptools would carry modules that have since been deleted over from its last build.
    shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)
    if not pip_install(python, f"{ROOT}[bundle]"):
        return 1
    if advice := install_qt_libraries():  # the bundle takes its copies from this system
        sys.exit(advice)

    say("Freezing. This takes a few minutes.")
    folders = ["--workpath", str(work / "freezing"), "--distpath", str(ROOT / "dist")]
    spec = ROOT / "packaging" / "lfviewer.spec"
    return subprocess.call([python, "-m", "PyInstaller", "--noconfirm", *folders, spec], cwd=work)


if __name__ == "__main__":
    sys.exit(main())
