"""The two-stream graph network: eqs. 1 to 13 of the paper (see docs/reference/wound.md).

The paper's C-stream reads coordinates, and is called `places` here. Its N-stream reads normals,
and is called `directions`. In each layer a triangle gathers its neighbours' features: by attention
in the first stream, and by their maximum in the second. The streams are then fused, and a
classifier gives each triangle's logit of being wounded.

A file of weights is keyed by the names of these modules' attributes, so those names are fixed.
"""

import json
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.io.files import require_file, write_whole
from sutura.wound.networks.triangle_graph import FEATURE_COUNT, Graph

_STREAM_COUNT = 2
_LEAK = 0.2  # The slope of the leaky ReLU below 0
_LEAST_NORM = 1e-6  # Of both streams' features together, so that it can be divided by
_DISTANCE_ROWS = 2048  # Of the matrix of all distances, that are held at once


@dataclass(frozen=True)
class NetworkDesign:
    """The sizes of a network. They are saved with its weights.

    Attributes:
        widths: The number of features after each graph layer.
        fused: The number in each stream's summary of all its layers.
        head: The widths of the classifier's hidden layers.
        nearest: The number of neighbours that each layer finds afresh among its features, as in
            the paper. With 0, it uses the graph's fixed ones.
        inputs: The kind of features that it reads: see `triangle_graph`.
    """

    widths: tuple[int, ...]
    fused: int
    head: tuple[int, ...]
    nearest: int = 0
    inputs: str = "local"


DESIGNS = {
    "slim": NetworkDesign(widths=(24, 32, 32), fused=48, head=(48,)),
    "full": NetworkDesign(widths=(64, 128, 256), fused=512, head=(512, 256, 128), nearest=16),
}


def _mlp(*widths: int) -> nn.Sequential:
    """A multilayer perceptron that acts on each triangle by itself."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers.append(nn.Linear(inputs, outputs, bias=False))
        layers.append(nn.BatchNorm1d(outputs))
        layers.append(nn.LeakyReLU(_LEAK))
    return nn.Sequential(*layers)


class _PairLayer(nn.Module):
    """A dense layer on fᵢ ⊕ fⱼ: a triangle's features, followed by a neighbour's.

    Its matrix is split in two, so that each half is applied once a triangle and not once a pair.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.other = nn.Linear(inputs, outputs, bias=False)

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        """Neighbours × triangles × outputs, given the indices as neighbours × triangles."""
        gathered = self.other(features).index_select(0, neighbours.ravel())
        of_neighbours = gathered.view(*neighbours.shape, -1)
        return nn.functional.leaky_relu(self.own(features) + of_neighbours, _LEAK)


class GraphLayer(nn.Module):
    """Gathers from the neighbours by attention (eqs. 2 to 4), or else by their maximum (eq. 5)."""

    def __init__(self, inputs: int, outputs: int, attention: bool) -> None:
        super().__init__()
        self.calibrate = _PairLayer(inputs, outputs)
        self.norm = nn.BatchNorm1d(outputs)
        self.weigh = _PairLayer(inputs, outputs) if attention else None

    def forward(self, features: Tensor, neighbours: Tensor) -> Tensor:
        calibrated = self.calibrate(features, neighbours)
        if self.weigh is None:
            return self.norm(calibrated.amax(dim=0))
        weights = self.weigh(features, neighbours).softmax(dim=0)
        return self.norm((weights * calibrated).sum(dim=0))


class InputTransformer(nn.Module):
    """Eq. 1: a matrix, learnt from the whole mesh, that takes it towards one pose."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.describe = _mlp(FEATURE_COUNT, width // 8, width // 4, width)
        self.matrix = nn.Linear(width, FEATURE_COUNT**2)
        # It starts as the identity, whatever the mesh.
        nn.init.zeros_(self.matrix.weight)
        self.matrix.bias.data = torch.eye(FEATURE_COUNT).ravel()

    def forward(self, features: Tensor) -> Tensor:
        whole_mesh = self.describe(features).amax(dim=0)
        return features @ self.matrix(whole_mesh).view(FEATURE_COUNT, FEATURE_COUNT)


class TwoStreams(nn.Module):
    """The whole network. `align` and `summaries` have a module for each stream."""

    def __init__(self, design: NetworkDesign) -> None:
        super().__init__()
        self.design = design

        align: list[nn.Module]
        if design.inputs == "paper":
            first_width = FEATURE_COUNT
            align = [InputTransformer(design.fused) for _ in range(_STREAM_COUNT)]
        else:  # Local features have no pose to undo, and are only widened.
            first_width = design.widths[0]
            align = [_mlp(FEATURE_COUNT, first_width) for _ in range(_STREAM_COUNT)]
        self.align = nn.ModuleList(align)

        widths = [first_width, *design.widths]
        sizes = list(pairwise(widths))
        self.places = nn.ModuleList(GraphLayer(*size, attention=True) for size in sizes)
        self.directions = nn.ModuleList(GraphLayer(*size, attention=False) for size in sizes)
        self.summaries = nn.ModuleList(
            _mlp(sum(widths), design.fused) for _ in range(_STREAM_COUNT)
        )

        both = _STREAM_COUNT * design.fused
        self.attention = nn.Linear(both, both)
        self.head = nn.Sequential(_mlp(both, *design.head), nn.Linear(design.head[-1], 1))

    def forward(self, graph: Graph) -> Tensor:
        """For each triangle, the logit that it is wounded."""
        align_c, align_n = self.align
        c_layers = [align_c(self._as_tensor(graph.places))]
        n_layers = [align_n(self._as_tensor(graph.directions))]
        for layer, (next_c, next_n) in enumerate(zip(self.places, self.directions, strict=True)):
            # Both streams use the neighbours of the C-stream.
            neighbours = self._neighbours(graph, layer, c_layers[-1])
            c_layers.append(next_c(c_layers[-1], neighbours))
            n_layers.append(next_n(n_layers[-1], neighbours))

        summarise_c, summarise_n = self.summaries
        c = summarise_c(torch.cat(c_layers, dim=1))
        n = summarise_n(torch.cat(n_layers, dim=1))
        return self.head(self._fused(c, n))[:, 0]

    def _neighbours(self, graph: Graph, layer: int, features: Tensor) -> Tensor:
        """The indices that a layer gathers from, as neighbours × triangles."""
        if self.design.nearest:
            return _nearest_in_features(features, self.design.nearest)
        return self._as_tensor(graph.neighbours[layer].T.astype(np.int64, order="C"))

    def _fused(self, c: Tensor, n: Tensor) -> Tensor:
        """Eqs. 8 to 13: the streams brought to one magnitude, and weighted by self-attention."""
        c_norm = c.norm(dim=1, keepdim=True)
        n_norm = n.norm(dim=1, keepdim=True)
        both = torch.cat([n_norm * c, c_norm * n], dim=1) / (c_norm + n_norm + _LEAST_NORM)
        return self.attention(both).sigmoid() * both

    def _as_tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.attention.weight.device)

    @torch.no_grad()
    def probabilities(self, graph: Graph) -> Array:
        """For each triangle, the probability that it is wounded."""
        self.eval()
        return self(graph).sigmoid().cpu().numpy().astype(float)

    def save(self, path: Path, **notes: str) -> None:
        """Write the weights as safetensors, with the design and any notes as metadata."""
        weights = {name: tensor.cpu() for name, tensor in self.state_dict().items()}
        metadata = {"design": json.dumps(asdict(self.design)), **notes}
        write_whole(path, safetensors.torch.save(weights, metadata))

    @classmethod
    def load(cls, path: Path) -> "TwoStreams":
        """The network that `save` wrote."""
        require_file(path, most_megabytes=100)
        try:
            with safetensors.safe_open(path, "pt") as file:
                design = NetworkDesign(**json.loads(file.metadata()["design"]))
            # The meta device allocates nothing, whatever sizes the file claims.
            with torch.device("meta"):
                network = cls(design)
            network.load_state_dict(safetensors.torch.load_file(path), assign=True)
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
            raise InputError(
                f"{path}: these are not weights that `sutura wound train` wrote."
            ) from None
        return network


@torch.no_grad()
def _nearest_in_features(features: Tensor, count: int) -> Tensor:
    """The other triangles whose features are most like each one's, as neighbours × triangles."""
    self_and_nearest = [
        torch.cdist(rows, features).topk(count + 1, largest=False).indices
        for rows in features.split(_DISTANCE_ROWS)
    ]
    return torch.cat(self_and_nearest)[:, 1:].T.contiguous()
