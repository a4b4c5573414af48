"""A model on five test roads: how well it drives, and how many times as fast as real time.

python benchmarks/drive.py [--model pilot] [--roads 5] [--minutes 2]
"""

import argparse
import time

import roadsight
from roadsight.api.models import open_model

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="pilot")
    parser.add_argument("--roads", type=int, default=5)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    model = open_model(options.model, device="cpu")
    for seed in range(options.roads):
        start = clock()
        metrics = roadsight.drive(model, seed=seed, minutes=options.minutes).metrics
        print(
            f"road {seed}: autonomy {metrics['autonomy']:.2f} "
            f"(straight {metrics['straight']['autonomy']:.2f}), "
            f"{metrics['share_of_expert_speed']:.0%} of the expert's speed, "
            f"{metrics['cross_track_mean_m']:.2f} m from the centre, "
            f"{metrics['seconds'] / (clock() - start):.1f}x real time"
        )
