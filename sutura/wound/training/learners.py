"""The U-Net as a PyTorch module, which can be trained and saved."""

import math
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from sutura.arrays import Array
from sutura.io.files import write_whole
from sutura.wound.networks import u_net
from sutura.wound.networks.pyramid import Pyramid

_FIRST_LOGIT = -3.0  # Few nodes are wounded.
_OUT_SCALE = 0.5  # Each layer starts by adding little.


class _TorchUNet(u_net.UNet):
    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.weights["logit"])

    def _relu(self, features: Tensor) -> Tensor:
        return features.relu_()

    def _rows(self, features: Tensor, indices: Array) -> Tensor:
        flat = torch.from_numpy(indices.ravel()).to(features.device, torch.int64)
        return features.index_select(0, flat).view(*indices.shape, -1)


class UNetLearner(nn.Module):
    """The U-Net, from random weights or from those of a `start`."""

    def __init__(self, start: u_net.UNet | None = None) -> None:
        super().__init__()
        shapes = u_net.weight_shapes()
        self.names = list(shapes)
        if start:
            first = [torch.tensor(start.weights[name]) for name in shapes]
        else:
            first = [_initial(name, shape) for name, shape in shapes.items()]
        self.weights = nn.ParameterList(first)

    def forward(self, pyramid: Pyramid) -> Tensor:
        """For each node of the finest cloud, the logit that it is wounded."""
        return _TorchUNet(self._by_name()).logits(pyramid)

    def save(self, path: Path, **notes: str) -> None:
        """Write the weights as safetensors, with any notes as metadata."""
        weights = {name: tensor.detach().cpu() for name, tensor in self._by_name().items()}
        write_whole(path, safetensors.torch.save(weights, {"network": u_net.NAME, **notes}))

    def _by_name(self) -> dict[str, Any]:
        return dict(zip(self.names, self.weights, strict=True))


def _initial(name: str, shape: tuple[int, ...]) -> Tensor:
    if name == "logit.bias":
        return torch.full(shape, _FIRST_LOGIT)
    if name.endswith(".bias"):
        return torch.zeros(shape)
    scale = _OUT_SCALE if name.endswith((".out", ".own", ".other")) else 1
    return scale * torch.randn(shape) / math.sqrt(shape[0])
