"""Prints how quickly the window answers on one light field. It needs a display, or Xvfb."""

from argparse import ArgumentParser
from pathlib import Path
from time import perf_counter


def main() -> None:
    launched = perf_counter()
    parser = ArgumentParser("python -m lfviewer.gui.timing", description=__doc__)
    parser.add_argument("path", type=Path, help="a light field")
    parser.add_argument("--style", action="store_true", help="also drag during a stylisation")
    parser.add_argument("--exports", action="store_true", help="also run every export")
    parser.add_argument("--opens", type=int, default=0, help="also open it this many more times")
    arguments = parser.parse_args()

    from lfviewer.gui.timing.trials import run_trials  # its imports are a part of the launch

    for line in run_trials(launched, **vars(arguments)):
        print(line, flush=True)


main()
