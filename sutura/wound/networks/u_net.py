"""A U-Net on a pyramid of clouds. Its coarse clouds see a whole eye or ear; its finest, a rim.

Features pass down the pyramid and back up. At each step a node gathers from its neighbours:

    fᵢ ← fᵢ + D meanⱼ relu(A fᵢ + B fⱼ + C eᵢⱼ + b)

where eᵢⱼ describes the link. It is written with operators that NumPy and PyTorch share, so the
one definition serves to train and, without PyTorch, to find wounds.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from sutura.arrays import Array
from sutura.wound.networks.pyramid import LEVELS, LINK_FEATURES, NODE_FEATURES, Links, Pyramid

SHIPPED = Path(__file__).with_name("u-net.safetensors")
NAME = "u-net"

_WIDTHS = (16, 32, 48, 64, 48)  # The number of features in each cloud, from fine to coarse
_LEAST_SQUARE = 1e-4  # So that features which are all 0 can be normalised

Tensor = Any  # Of NumPy or of PyTorch


@dataclass(frozen=True)
class UNet:
    """The network with some weights, which `weight_shapes` names."""

    weights: dict[str, Tensor]

    def probabilities(self, pyramid: Pyramid) -> Array:
        """For each node of the finest cloud, the probability that it is wounded."""
        return expit(self.logits(pyramid)).astype(float)

    def logits(self, pyramid: Pyramid) -> Tensor:
        features: list[Tensor] = []
        for level in range(LEVELS):
            f = self._dense(f"{level}.nodes", self._tensor(pyramid.features[level]))
            if level > 0:
                f = self._gather(f"{level}.down", f, features[-1], pyramid.down[level - 1])
            features.append(self._gather(f"{level}.first", f, f, pyramid.across[level]))

        for level in reversed(range(LEVELS)):
            f = features[level]
            if level < LEVELS - 1:
                f = self._gather(f"{level}.up", f, features[level + 1], pyramid.up[level])
            features[level] = self._gather(f"{level}.second", f, f, pyramid.across[level])

        hidden = self._relu(self._dense("hidden", _normalised(features[0])))
        return self._dense("logit", hidden)[:, 0]

    def _gather(self, layer: str, own: Tensor, other: Tensor, links: Links) -> Tensor:
        """The features `own`, plus what they learn from the nodes whose features are `other`."""
        sent = _normalised(other) @ self.weights[f"{layer}.other"]
        messages = self._rows(sent, links.sources)
        messages = messages + self._tensor(links.features) @ self.weights[f"{layer}.link"]
        messages = messages + self._dense(f"{layer}.own", _normalised(own))
        return own + self._relu(messages).mean(axis=0) @ self.weights[f"{layer}.out"]

    def _dense(self, layer: str, features: Tensor) -> Tensor:
        return features @ self.weights[layer] + self.weights[f"{layer}.bias"]

    # The three operations that `training.learners` does by PyTorch

    def _tensor(self, array: Array) -> Tensor:
        return array.astype(np.float32)

    def _relu(self, features: Tensor) -> Tensor:
        return np.maximum(features, 0)

    def _rows(self, features: Tensor, indices: Array) -> Tensor:
        return features.take(indices, axis=0)


def _normalised(features: Tensor) -> Tensor:
    """Each node's features, over their root mean square."""
    return features * ((features * features).mean(axis=1, keepdims=True) + _LEAST_SQUARE) ** -0.5


def weight_shapes() -> dict[str, tuple[int, ...]]:
    """The name and the shape of each array of weights."""
    shapes: dict[str, tuple[int, ...]] = {}

    def add_dense(layer: str, inputs: int, outputs: int) -> None:
        shapes[layer] = (inputs, outputs)
        shapes[f"{layer}.bias"] = (outputs,)

    def add_gather(layer: str, width: int, other_width: int) -> None:
        add_dense(f"{layer}.own", width, width)
        shapes[f"{layer}.other"] = (other_width, width)
        shapes[f"{layer}.link"] = (LINK_FEATURES, width)
        shapes[f"{layer}.out"] = (width, width)

    for level, width in enumerate(_WIDTHS):
        add_dense(f"{level}.nodes", NODE_FEATURES, width)
        add_gather(f"{level}.first", width, width)
        add_gather(f"{level}.second", width, width)
        if level > 0:
            add_gather(f"{level}.down", width, _WIDTHS[level - 1])
        if level < LEVELS - 1:
            add_gather(f"{level}.up", width, _WIDTHS[level + 1])
    add_dense("hidden", _WIDTHS[0], 2 * _WIDTHS[0])
    add_dense("logit", 2 * _WIDTHS[0], 1)
    return shapes
