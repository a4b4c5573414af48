"""The libraries that roadsight runs on report nothing to their makers."""

import os
import subprocess
import sys

from huggingface_hub.constants import HF_HOME

SCORE = """
import os, sys, numpy, roadsight
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1" and "onnxruntime" not in sys.modules
model = roadsight.LoadModel.load(device="cpu")
model.predict(numpy.zeros((1, len(model.spec.times_s), 1, *model.spec.size, 3), "uint8"))
from huggingface_hub.utils import build_hf_headers
print(build_hf_headers()["user-agent"])
"""


def test_scoring_leaves_no_device_id_and_describes_no_machine(tmp_path):
    # ONNX Runtime stays quiet by itself where it sees that it is in CI.
    dropped = ("CI", "XDG_CACHE_HOME", "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    env |= {"HOME": str(tmp_path), "HF_HOME": HF_HOME}
    done = subprocess.run([sys.executable, "-c", SCORE], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "hf_hub/" in done.stdout and "torch/" not in done.stdout
    assert not list(tmp_path.rglob("*onnxruntime*"))
