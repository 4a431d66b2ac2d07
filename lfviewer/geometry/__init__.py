"""Where a scene point lies in each view. The sign convention lives here and nowhere else."""
