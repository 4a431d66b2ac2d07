import sys
from pathlib import Path

from lfviewer.formats.images import write_image
from lfviewer.style.studio.works import WORKS, paint

for name in WORKS:
    write_image(Path(sys.argv[1], f"{name}.jpg"), paint(name), overwrite=True)
