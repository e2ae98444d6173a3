"""Running a network on a scan of any resolution, to find where wounds are likely."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import safetensors.numpy

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.surface import Surface
from sutura.io.files import require_file
from sutura.wound.networks import u_net
from sutura.wound.networks.pyramid import Samples, pyramid_of
from sutura.wound.networks.triangle_graph import graph_of, simplified

_GRID_SHIFTS = (0, 0.5)  # The nodes' places sway the network a little, and its average less so.


def require_torch() -> None:
    if not find_spec("torch"):
        raise InputError(
            "training, and the two-stream network, need PyTorch. In a clone of Sutura, put "
            "`./run --with pytorch` before the command, or use `pip install '.[wound]'`."
        )


def wound_probabilities(scan: Surface, weights: Path | None = None) -> Array:
    """For each point, the probability that a wound has moved it.

    Args:
        weights: The network's file, or None for the one that is shipped.
    """
    path = weights or u_net.SHIPPED
    network = read_u_net(path)
    return _by_u_net(scan, network) if network else _by_two_streams(scan, path)


def read_u_net(path: Path) -> u_net.UNet | None:
    """The U-Net in a file of weights, or None if it holds a two-stream network."""
    require_file(path, most_megabytes=100)
    not_ours = InputError(f"{path}: these are not weights that `sutura wound train` wrote.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            if "design" in (file.metadata() or {}):
                return None
        arrays = safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError):
        raise not_ours from None
    if {name: array.shape for name, array in arrays.items()} != u_net.weight_shapes():
        raise not_ours
    return u_net.UNet(arrays)


def _by_u_net(scan: Surface, network: u_net.UNet) -> Array:
    samples = Samples.of(scan)
    of_points = np.zeros(len(scan.points))
    for shift in _GRID_SHIFTS:
        pyramid = pyramid_of(samples, shift)
        of_points += pyramid.to_places(network.probabilities(pyramid), scan.points)
    return of_points / len(_GRID_SHIFTS)


def _by_two_streams(scan: Surface, path: Path) -> Array:
    require_torch()
    from sutura.wound.networks.two_streams import TwoStreams

    network = TwoStreams.load(path)
    simple = simplified(scan)
    of_triangles = network.probabilities(graph_of(simple, network.design.inputs))
    of_triangles = of_triangles[simple.nearest_triangles(scan.centres)]

    # A triangle is wounded if any of its corners is, so a point is only if all round it are.
    of_points = np.ones(len(scan.points))
    np.minimum.at(of_points, scan.triangles, of_triangles[:, None])
    return of_points
