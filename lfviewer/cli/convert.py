"""`lfviewer convert`."""

from lfviewer.cli.common import Force, OrientationOption, Output, Source, load, run
from lfviewer.outputs import check_output


def convert(
    path: Source, output: Output, force: Force = False, orientation: OrientationOption = None
) -> None:
    """Save a light field in another format.

    The output's name chooses it: NAME.npz, NAME.mat, NAME_eslf.png (interleaved), NAME.png (a
    mosaic), or else a folder of views.
    """
    from lfviewer.formats import save_job

    check_output(output, overwrite=force, source=path)
    run(save_job(load(path, orientation), output, force))
