"""A load model: an extractor, a fitted head, and the record of what it was fitted on."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from roadsight.core.arguments import public
from roadsight.core.defaults import DEVICE, MODEL
from roadsight.core.errors import InputError, name_some
from roadsight.core.model import Floats, InputSpec, Pixels
from roadsight.core.model_files import open_model_file, save_model_file
from roadsight.core.storage import PathLike, json_digest
from roadsight.features.base import Extractor
from roadsight.features.registry import build_extractor
from roadsight.load.familiarity import Familiarity
from roadsight.load.ridge import LinearHead
from roadsight.load.svr import KernelHead

STARTER_PATH = Path(__file__).with_name("starter.safetensors")
FORMAT_VERSION = 1


class Head(Protocol):
    """A dataclass of arrays that maps (window, feature) to loads."""

    @property
    def centre(self) -> Floats: ...

    @property
    def inverse_scale(self) -> Floats: ...

    @property
    def weights(self) -> Floats: ...

    @property
    def bias(self) -> Floats: ...

    def predict(self, features: Floats) -> Floats: ...


HEADS: dict[str, type] = {"linear": LinearHead, "svr": KernelHead}


@dataclass(frozen=True, repr=False)
class LoadModel:
    """A `VideoModel` that predicts `load`. `train` fits one, and `load` opens one.

    Args:
        extractor, head: the features, and the regressor on them.
        familiarity: tells footage that is unlike the training clips.
        rating_quantiles: the training ratings at each whole percentile.
        card: what it was fitted on, and how well it did out of fold.
    """

    extractor: Extractor
    head: Head
    familiarity: Familiarity
    rating_quantiles: Floats
    card: dict[str, Any]

    outputs = ("load",)

    @property
    def spec(self) -> InputSpec:
        return self.extractor.spec

    @property
    def fingerprint(self) -> str:
        """Changes whenever the model could give other scores."""
        arrays = {name: array.tobytes().hex() for name, array in self._arrays().items()}
        return json_digest([self.extractor.identity, arrays])

    def predict(self, windows: Pixels) -> dict[str, Floats]:
        """Return `load`, with a value for each window.

        Args:
            windows: RGB bytes, as (batch, time, camera, height, width, 3), that follow `spec`.
        """
        wanted = len(self.spec.times_s), *self.spec.size, 3
        if windows.shape[1:2] + windows.shape[3:] != wanted:
            raise InputError(
                f"this model reads {wanted[0]} frames of {wanted[2]} x {wanted[1]}, as its spec "
                f"says, and the windows have the shape {windows.shape}."
            )
        features = np.stack([self.extractor.extract(window[:, 0]) for window in windows])
        return {"load": self.head.predict(features)}

    def for_photos(self) -> LoadModel:
        """A photo is scored as a scene that is being driven through."""
        return replace(self, extractor=self.extractor.for_photos())

    def percentile(self, loads: Floats | float) -> Floats:
        """The share of training clips, from 0 to 100, that were rated lower.

        Args:
            loads: one load, or an array of them.
        """
        return np.interp(np.asarray(loads), self.rating_quantiles, np.arange(101))

    @public
    def save(self, path: PathLike) -> None:
        """Write the model as one file, which holds no code.

        Args:
            path: the file.
        """
        head = next(name for name, kind in HEADS.items() if isinstance(self.head, kind))
        details = {"extractor": self.extractor.config, "head": head, "card": self.card}
        save_model_file(
            path, kind="load", version=FORMAT_VERSION, details=details, arrays=self._arrays()
        )

    @classmethod
    @public
    def load(cls, source: PathLike | LoadModel = MODEL, *, device: str = DEVICE) -> LoadModel:
        """Open a load model.

        Args:
            source: a saved model or `starter`. An open model is passed through.
            device: `auto`, `cpu`, `cuda` or `mps`.
        """
        if isinstance(source, LoadModel):
            return source
        path = STARTER_PATH if source == "starter" else source
        details, arrays = open_model_file(path, kind="load", newest_version=FORMAT_VERSION)

        def section(prefix: str) -> dict[str, np.ndarray]:
            return {
                key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)
            }

        try:
            model = cls(
                build_extractor(details["extractor"], device=device),
                HEADS[details["head"]](**section("head.")),
                Familiarity(**section("familiarity.")),
                arrays["rating_quantiles"],
                details["card"],
            )
        except (KeyError, TypeError) as error:
            raise InputError(
                f"{path}: the model has a part this release lacks ({error})."
            ) from None
        fitted_on = set(model.card.get("weights", {}).values())
        if fitted_on and fitted_on != set(model.extractor.weights.values()):
            names = name_some(model.card["weights"])
            raise InputError(f"{path}: the weights of {names} are not those it was fitted with.")
        return model

    def __repr__(self) -> str:
        card, features = self.card, self.extractor.config["name"]
        lines = [f"A load model on {features} features, fitted to {card['clips']:,} clips."]
        if held_out := card["out_of_fold"]:
            figures = f"pair accuracy {held_out['pair_accuracy']:.0%}"
            if held_out["r2"] is not None:
                figures = f"R2 {held_out['r2']:.2f}, {figures}"
            lines += [f"Held out {held_out['split']}: {figures}.", held_out["caveat"]]
        return "\n".join(filter(None, [*lines, card.get("labels")]))

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {"rating_quantiles": self.rating_quantiles}
        for prefix, part in {"head": self.head, "familiarity": self.familiarity}.items():
            arrays |= {f"{prefix}.{name}": np.asarray(value) for name, value in vars(part).items()}
        return arrays
