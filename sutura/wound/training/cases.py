"""The labelled inputs that a network learns from, invented or the user's."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.scan import read_scan
from sutura.geometry.scans.surface import Surface
from sutura.io.surfaces import SUFFIXES
from sutura.wound.networks.pyramid import Pyramid, Samples, pyramid_of
from sutura.wound.networks.triangle_graph import Graph, graph_of, simplified
from sutura.wound.training.surfaces import HealthyShapes, training_surface

_CASES_PER_SEED = 1_000_000  # So that two seeds share no invented case
_VALIDATION_STRIDE = 5  # Every fifth case validates.
_MOST_VALIDATION_CASES = 100


class Case(NamedTuple):
    """A surface as a network reads it, and the wounded share of each node or triangle."""

    graph: Pyramid | Graph
    labels: Array


def case_of(surface: Surface, region: Array, inputs: str) -> Case:
    """The case of a surface with a wounded region. `inputs` is "pyramid", or a graph's kind."""
    if inputs == "pyramid":
        samples = Samples.of(surface)
        pyramid = pyramid_of(samples)
        _, nodes = pyramid.finest.tree.query(samples.points)
        node_count = len(pyramid.areas)
        wounded = np.bincount(nodes, samples.areas * (samples.interpolation @ region), node_count)
        whole = np.bincount(nodes, samples.areas, node_count)
        return Case(pyramid, np.divide(wounded, whole, out=np.zeros(node_count), where=whole > 0))
    simple = simplified(surface)
    labels = surface.touching(region)[surface.nearest_triangles(simple.centres)]
    return Case(graph_of(simple, inputs), labels.astype(float))


def generated_cases(count: int, shapes: HealthyShapes, inputs: str, seed: int) -> list[Case]:
    """So many invented cases, made on all cores."""
    seeds = range(_CASES_PER_SEED * seed, _CASES_PER_SEED * seed + count)
    return Parallel(n_jobs=-1)(delayed(_generated_case)(each, shapes, inputs) for each in seeds)


def _generated_case(seed: int, shapes: HealthyShapes, inputs: str) -> Case:
    return case_of(*training_surface(seed, shapes), inputs)


def scans_in(folder: Path) -> list[Path]:
    paths = [path for path in sorted(folder.glob("*")) if path.suffix.lower() in SUFFIXES]
    if not paths:
        raise InputError(f"{folder}: it is not a folder with scans in it.")
    return paths


def labelled_cases(folder: Path, units: str | None, inputs: str) -> list[Case]:
    """A case for each scan in a folder.

    Each scan has a mask of its name, ending in .txt. That of a healthy one is empty.
    """
    cases = []
    for path in scans_in(folder):
        scan = read_scan(path, units)
        region = scan.surrounded_by(scan.read_mask(path.with_suffix(".txt")))
        cases.append(case_of(scan.surface, region, inputs))
    return cases


def split_cases(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """The cases to train on, and those that only validate: every fifth, up to 100."""
    held_out = range(0, len(cases), _VALIDATION_STRIDE)[:_MOST_VALIDATION_CASES]
    training = [case for index, case in enumerate(cases) if index not in held_out]
    validation = [cases[index] for index in held_out]
    for part in (training, validation):
        if not any(case.labels.any() for case in part):
            raise InputError(
                "training needs wounds both among every fifth scan, from the first, and among the "
                "rest."
            )
    return training, validation
