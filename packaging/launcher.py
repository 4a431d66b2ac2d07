"""The bundle's entry point."""

import multiprocessing
import os
import sys

from lfviewer.cli import main
from lfviewer.locations import cache_folder

if __name__ == "__main__":
    # numba would keep compiled loops inside the bundle, which may be read-only or signed.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder("numba")))
    multiprocessing.freeze_support()
    sys.exit(main())
