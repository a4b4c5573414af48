"""A GPU's scores beside the CPU's, and its speed beside stock PyTorch on the same GPU.

    python benchmarks/gpu.py VIDEO [--device cuda|mps]

Give it at least two minutes of video. `occlusion.py` and `driver.py` take `--device` too.
"""

import argparse
import time

import baselines
import numpy as np

import roadsight


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("video")
    parser.add_argument("--device", default="cuda")
    arguments = parser.parse_args()
    video, device = arguments.video, arguments.device
    ways = {
        "roadsight, CPU": lambda: roadsight.score(video, device="cpu")["load"],
        "roadsight, GPU": lambda: roadsight.score(video, device=device)["load"],
        "PyTorch loop, GPU": lambda: baselines.plain(video, device),
    }
    loads, seconds = {}, {}
    for name, way in ways.items():
        way()  # loads libraries and compiles kernels
        began = time.perf_counter()
        loads[name] = way()
        seconds[name] = time.perf_counter() - began
        print(f"{name:20}{seconds[name]:7.2f} s", flush=True)
    print(f"ours is {seconds['PyTorch loop, GPU'] / seconds['roadsight, GPU']:.1f}x as fast")
    difference = np.sqrt(np.nanmean((loads["roadsight, CPU"] - loads["roadsight, GPU"]) ** 2))
    spread = roadsight.LoadModel.load(device="cpu").card["rating_sd"]
    print(f"GPU and CPU differ by {difference / spread:.3f} standard deviations (RMS)")


if __name__ == "__main__":
    main()
