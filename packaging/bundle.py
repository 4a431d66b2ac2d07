"""Build the self-contained desktop bundle for this system, in dist/.

    python3 packaging/bundle.py [--gpu]

It is frozen from a plain installation in an environment of its own: one frozen from an editable
installation builds, and then dies at launch.
"""

import argparse
import shutil
import subprocess
import sys

from start import ROOT, install_qt_libraries, pip_install, prepare_environment, say


def main() -> int:
    parser = argparse.ArgumentParser(description="Build the desktop bundle in dist/.")
    parser.add_argument("--gpu", action="store_true", help="include CUDA, which adds several GB")
    use_gpu = parser.parse_args().gpu

    work = ROOT / "build" / ("bundle-gpu" if use_gpu else "bundle")
    python = prepare_environment(work / "venv", use_gpu=use_gpu)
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
