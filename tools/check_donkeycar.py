"""Replay a tub through Donkeycar's own manage.py with the exported part, beside `driver predict`.

    roadsight driver export MODEL -o CAR/models/car.onnx --donkeycar
    roadsight driver predict MODEL TUB -o controls.csv
    python tools/check_donkeycar.py CAR TUB controls.csv

Run the last line in an environment that has donkeycar and onnxruntime, on a CAR from `donkey
createcar`. The tub's first 120 records must have no gap. Only the camera and the controller are
stand-ins.
"""

import os
import sys
from itertools import islice
from pathlib import Path

import donkeycar
import numpy as np
import pandas as pd
from donkeycar.parts.transform import Lambda
from donkeycar.parts.tub_v2 import Tub
from PIL import Image

FRAMES = 120
car, tub, table = (Path(argument).resolve() for argument in sys.argv[1:])
os.chdir(car)
sys.path.insert(0, str(car / "models"))
records = list(islice(Tub(str(tub), read_only=True), FRAMES))
cameras = [key for key in records[0] if key.startswith("cam/image_array")]
pictures = iter([[np.array(Image.open(tub / "images" / r[k])) for k in cameras] for r in records])
sent = []


def add_camera(vehicle, *_):
    vehicle.add(Lambda(lambda: [*next(pictures), "local"]), outputs=[*cameras, "user/mode"])


def add_drivetrain(vehicle, *_):
    vehicle.add(Lambda(lambda *controls: sent.append(controls)), inputs=["steering", "throttle"])


part = (car / "models" / "roadsight_pilot.py").read_text()
instructions = part.split('"""')[1].split("\n\n")[-1]
source = (car / "manage.py").read_text()
manage = {"__name__": "manage"}
exec(source.replace("    if model_path:\n", f"{instructions}\n    if model_path:\n", 1), manage)
manage |= {"add_camera": add_camera, "add_drivetrain": add_drivetrain}
manage["add_user_controller"] = lambda *_: None
settings = donkeycar.load_config(str(car / "config.py"))
settings.MAX_LOOPS, settings.CONTROLLER_TYPE = FRAMES, "mock"
manage["drive"](settings)

driven = np.array(sent[9:])
predicted = pd.read_csv(table)[["steer", "throttle"]].to_numpy()[: len(driven)]
print(f"{len(driven)} windows; steer spans {np.ptp(predicted[:, 0]):.2f}.")
print("Largest differences in steer and throttle:", np.abs(driven - predicted).max(0))
