"""Model files of kinds that roadsight does not run, and the way to convert each."""

from pathlib import Path

_WRAP = "Load it in a .py file that sets `model = roadsight.TorchModel(...)`, and name that file."
_FROM_SOURCE = "Export the network that it was made from as ONNX or .tflite, and give that file."
BARE_WEIGHTS = f"this is not a roadsight model, but weights without their network. {_WRAP}"

_KERAS = (
    "roadsight does not run Keras models. Donkeycar's training leaves a .tflite beside one: give "
    "that. Or convert it where TensorFlow is installed, with donkeycar.parts.interpreter."
    "keras_model_to_tflite(IN, OUT) or tf.lite.TFLiteConverter."
)
_SAVED_MODEL = (
    "roadsight does not run TensorFlow graphs. Convert it to .tflite with "
    "tf.lite.TFLiteConverter.from_saved_model, or to ONNX with python -m tf2onnx.convert."
)
_ADVICE = {
    ".h5 .hdf5 .keras": _KERAS,
    ".pb .savedmodel": _SAVED_MODEL,
    ".pt .pth .pt2 .pkl .pickle .ckpt .bin .joblib": (
        f"a checkpoint can hold code, so roadsight does not open it. {_WRAP}"
    ),
    ".trt .engine .plan .uff": f"roadsight does not run TensorRT models. {_FROM_SOURCE}",
    ".mlmodel .mlpackage": f"roadsight does not run Core ML models. {_FROM_SOURCE}",
    ".xml .blob": f"roadsight does not run OpenVINO models. {_FROM_SOURCE}",
    ".caffemodel .hef .rknn .ort .pte": f"roadsight does not run this format. {_FROM_SOURCE}",
    ".onnx .tflite .py": (
        "a model saved by roadsight is needed here. Only probe, explain, and driver evaluate, "
        "predict and drive take other kinds."
    ),
}
_SIGNATURES = {b"\x89HDF": _KERAS, b"TFL3": "this is a TFLite model; end its name in .tflite."}


def advice_for(path: Path) -> str | None:
    """What to do with a file or folder, if it is a model of a known kind."""
    if not path.exists():
        return None
    for suffixes, advice in _ADVICE.items():
        if path.suffix.lower() in suffixes.split():
            return advice
    if not path.is_file():
        return _SAVED_MODEL if (path / "saved_model.pb").exists() else None
    with path.open("rb") as file:
        return _SIGNATURES.get(file.read(4)) or _SIGNATURES.get(file.read(4))
