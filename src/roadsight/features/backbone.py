"""Any timm image network as an extractor: its pooled features, averaged over frames."""

from functools import cached_property
from typing import Any

from roadsight.core.devices import choose_device
from roadsight.core.errors import InputError
from roadsight.core.extras import require_extra
from roadsight.core.model import Floats, Pixels
from roadsight.core.storage import PathLike
from roadsight.features.checkpoints import locate_weights, read_checkpoint
from roadsight.features.frames import FrameExtractor
from roadsight.features.hub import WEIGHTS, hub_file, weights_digest


class Backbone(FrameExtractor):
    """The whole frame is stretched to the network's height and, if it allows, to about 16:9."""

    def __init__(
        self,
        *,
        model: str,
        frames: int = 2,
        height: int | None = None,
        width: int | None = None,
        weights: PathLike | None = None,
        sha256: str | None = None,
        device: str = "auto",
    ) -> None:
        self._published = _published_config(model)
        self._model = f"{self._published.architecture}.{self._published.tag or ''}".rstrip(".")
        self._file = locate_weights(weights, sha256) if weights else None
        self._device = device
        _, own_height, own_width = self._published.input_size
        if not self._published.fixed_input_size:
            own_height = height or own_height
            own_width = width or round(own_height * 16 / 9 / 32) * 32
        elif (height or own_height, width or own_width) != (own_height, own_width):
            raise InputError(f"{model} reads only pictures of {own_height} x {own_width}.")
        super().__init__(frames=frames, height=own_height, width=own_width)

    @property
    def config(self) -> dict[str, Any]:
        file = {"weights": str(self._file[0]), "sha256": self._file[1]} if self._file else {}
        return {"name": "timm", "model": self._model, **self.sampling, **file}

    @cached_property
    def weights(self) -> dict[str, str]:
        repository = self._published.hf_hub_id
        if self._file:
            return {self._model: self._file[1]}
        return {repository: weights_digest(repository)} if repository else {}

    def encode(self, kind: str, frames: Pixels) -> Floats:
        import torch

        device = next(self._network.parameters()).device
        mean, spread = torch.tensor([self._published.mean, self._published.std], device=device)
        images = (torch.tensor(frames[:, 0], device=device) / 255 - mean) / spread
        with torch.inference_mode():
            codes = [self._network(batch) for batch in images.permute(0, 3, 1, 2).split(8)]
        return torch.cat(codes).flatten(1).cpu().numpy()

    @cached_property
    def _network(self) -> Any:
        import timm

        if self._file:
            path = self._file[0]
        elif self._published.hf_hub_id:
            path = hub_file(self._published.hf_hub_id, WEIGHTS)
        else:
            raise InputError(f"{self._model} has no weights on the hub; give --weights FILE.")
        overlay = {"state_dict": read_checkpoint(path), "custom_load": False}
        if not overlay["state_dict"]:
            raise InputError(f"{path}: the checkpoint holds no named weights.")
        try:
            network = timm.create_model(
                self._model, pretrained=True, pretrained_cfg_overlay=overlay
            )
        except RuntimeError, KeyError:
            raise InputError(f"{path}: these weights do not fit {self._model}.") from None
        network.reset_classifier(0)
        return network.eval().to(choose_device(self._device))


def _published_config(model: str) -> Any:
    require_extra(f"features {model!r} is not scene; a timm network", "torch", "timm")
    import timm

    name = model.removeprefix("timm/")
    try:
        published = timm.get_pretrained_cfg(name)
    except RuntimeError:  # a known network with an unknown tag
        published = None
    if published is None:
        raise InputError(
            f"features {model!r} is not scene, c3d, detections or the name of a timm network, "
            "such as resnet18.a1_in1k."
        )
    published.architecture = name.partition(".")[0]
    return published
