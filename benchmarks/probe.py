"""The whole probe of `demo`, beside the time inside its forward passes and interpolation.

    python benchmarks/probe.py [--windows 200] [--model demo]

The whole includes rendering the footage and writing the report; the battery is the rest. The peak
memory of runs with different numbers of windows shows whether it grows.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from unittest.mock import patch

from roadsight.api import probe as api
from roadsight.api.models import open_model
from roadsight.probing import run, stimuli
from roadsight.simulator import renderer
from roadsight.simulator.drive import WorldDrive

spent = Counter()


def timed(name, function):
    def call(*arguments, **options):
        start = clock()
        result = function(*arguments, **options)
        spent[name] += clock() - start
        return result

    return call


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=200)
    parser.add_argument("--model", default="demo")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    model, bare = (open_model(options.model, device="cpu") for _ in range(2))
    world = WorldDrive(seconds=1200, seed=9000)
    batches = Counter()

    def predict(windows, hooked=model.predict):
        batches[len(windows)] += 1
        return hooked(windows)

    with (
        patch.object(model, "predict", predict),
        patch.object(stimuli, "interpolate", timed("interpolation", stimuli.interpolate)),
        patch.object(run, "receptive_field", timed("receptive fields", run.receptive_field)),
        patch.object(renderer, "render", timed("rendering", renderer.render)),
        patch.object(api, "_write", timed("report", api._write)),
        tempfile.TemporaryDirectory() as folder,
    ):
        print(
            timed("whole", api.probe)(
                model, world, out=folder, windows=options.windows, device="cpu"
            )
        )
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10

    # The same passes on a copy with no hooks, so that reading the units counts as overhead.
    window = world.window(bare.spec, 10)
    for size, count in batches.items():
        batch, repeats = window[None].repeat(size, axis=0), max(1, count // 10)
        start = clock()
        for _ in range(repeats):
            bare.predict(batch)
        spent["forward passes"] += (clock() - start) * count / repeats
    for name, seconds in spent.items():
        print(f"{name}: {seconds:.1f} s")
    floor = spent["forward passes"] + spent["interpolation"]
    battery = spent["whole"] - spent["rendering"] - spent["report"]
    print(f"ratio: {battery / floor:.2f}x for the battery, {spent['whole'] / floor:.2f}x in all")
    print(f"peak memory: {peak_mb} MB")
