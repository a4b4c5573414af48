"""Write the tests' two tiny pilots with Donkeycar's own converter.

Run it from the repository's root, in an environment of its own that has donkeycar[pc].
Each pilot steers by the picture's mean red, and sets its throttle by the mean green.
"""

import keras
import numpy as np
from donkeycar.parts.interpreter import keras_to_tflite


def write(kind: str, heads: dict[str, tuple[np.ndarray, np.ndarray]], activation: str) -> None:
    picture = keras.Input((120, 160, 3), name="img_in")
    colour = keras.layers.GlobalAveragePooling2D()(picture)
    outputs = []
    for channel, (name, (gains, biases)) in enumerate(heads.items()):
        layer = keras.layers.Dense(len(gains), activation=activation, name=name)
        outputs.append(layer(colour))
        layer.set_weights([np.outer(np.eye(3)[channel], gains), biases])
    keras_to_tflite(keras.Model([picture], outputs), f"tests/fixtures/donkeycar_{kind}.tflite")


def nearest_bin(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Scores that peak at the bin nearest to the colour's share of the bins."""
    bins = np.arange(count, dtype=float)
    return (count - 1) * bins, -(bins**2) / 2


steer, throttle = (np.array([2.0]), np.array([-1.0])), (np.array([1.0]), np.array([0.0]))
write("linear", {"n_outputs0": steer, "n_outputs1": throttle}, "linear")
write("categorical", {"angle_out": nearest_bin(15), "throttle_out": nearest_bin(20)}, "softmax")
