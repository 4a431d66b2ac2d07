import sys

from lfviewer.cli import main

sys.exit(main())
