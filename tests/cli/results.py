"""Small results of every kind, for the tests of the commands that read them."""

import numpy as np
from arrays import attribute, write_arrays

KINDS = ["run", "op", "predict", "sweep", "snapshot"]
STEPS = 12
SMALL_RUN = [
    *("--set", f"steps={STEPS}"),
    *("--set", "data.synthetic={examples: 256, shape: [8], classes: 4}"),
    *("--set", "model.layers.dense1.units=6"),
    *("--set", "model.layers.dense2.units=4"),
    *("--group-size", 2),
]


def make_results(podsim):
    """Returns each kind's path."""
    write_arrays(podsim.folder / "in.h5", x=np.arange(40, dtype="f4").reshape(8, 5))
    podsim("run", *SMALL_RUN, "-o", "run.h5")
    podsim("op", "all_reduce", "-i", "in.h5", "-o", "op.h5")
    podsim(
        "predict", "run.h5", "--slice", "v4-128", "--slow-link", "1,0,0:+x=0.5", "-o", "predict.h5"
    )
    (podsim.folder / "run.yaml").write_text(attribute(podsim.folder / "run.h5", "config"))
    podsim("sweep", "run.yaml", "--vary", "assignment.replicas=2,4,64", "-o", "sweep.h5")
    podsim("replay", "run.h5", "--step", 2, "-o", "snapshot.h5")
    return {kind: podsim.folder / f"{kind}.h5" for kind in KINDS}
