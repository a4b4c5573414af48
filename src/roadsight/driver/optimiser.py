"""Muon for the convolutions and AdamW for the rest.

Muon replaces each layer's momentum by the nearest orthogonal matrix, so that weak directions
learn as fast as strong ones. `torch.optim.Muon` takes no convolutions and computes only in
bfloat16, which most CPUs emulate slowly.
"""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Optimiser:
    def __init__(self, network: nn.Module, whitening: Tensor, dtype: torch.dtype) -> None:
        """The first convolution learns as if `whitening` had mixed its input channels."""
        self._network, self._whitening, self._dtype = network, whitening, dtype
        self._filters = [weight for weight in network.parameters() if weight.ndim == 4]
        self._momenta = [torch.zeros_like(weight) for weight in self._filters]
        others = [weight for weight in network.parameters() if weight.ndim != 4]
        self._adam = torch.optim.AdamW(
            others, betas=(_MOMENTUM, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )
        with torch.no_grad():
            self._filters[0].copy_(self._whiten(self._filters[0]))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        for weight, momentum in zip(self._filters, self._momenta, strict=True):
            assert weight.grad is not None
            first = weight is self._filters[0]
            gradient = self._whiten(weight.grad) if first else weight.grad
            torch.add(gradient, momentum, alpha=_MOMENTUM, out=momentum)
            ahead = gradient.add(momentum, alpha=_MOMENTUM).permute(0, 2, 3, 1)
            matrix = _orthogonalise(ahead.flatten(1).to(self._dtype))
            update = matrix.reshape(ahead.shape).permute(0, 3, 1, 2)
            # This size of step lets one learning rate serve both Muon and AdamW.
            size = 0.2 * rate * max(matrix.shape) ** 0.5
            weight.mul_(1 - rate * _WEIGHT_DECAY)
            weight.sub_(self._whiten(update.float()) if first else update, alpha=size)
        self._network.zero_grad()

    def state(self) -> dict[str, Tensor]:
        adam = self._adam.state_dict()["state"]
        state = {f"adam.{k}.{name}": value for k in adam for name, value in adam[k].items()}
        return state | {f"muon.{k}": momentum for k, momentum in enumerate(self._momenta)}

    def restore(self, state: dict[str, Tensor]) -> None:
        adam: dict[int, dict[str, Any]] = {}
        for key, value in state.items():
            kind, number, *name = key.split(".")
            if kind == "muon":
                self._momenta[int(number)].copy_(value)
            else:
                adam.setdefault(int(number), {})[name[0]] = value
        self._adam.load_state_dict(self._adam.state_dict() | {"state": adam})

    def _whiten(self, filters: Tensor) -> Tensor:
        return (filters.permute(0, 2, 3, 1) @ self._whitening).permute(0, 3, 1, 2)


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
