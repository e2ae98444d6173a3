"""The network: its inputs, its losses, its training and its shipped weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial.transform import Rotation

from sutura.geometry.scans.surface import Surface
from sutura.wound.detection import read_u_net, wound_probabilities
from sutura.wound.networks.pyramid import Samples, pyramid_of
from sutura.wound.networks.triangle_graph import graph_of
from sutura.wound.networks.two_streams import DESIGNS, TwoStreams
from sutura.wound.networks.u_net import SHIPPED
from sutura.wound.synthetic import example_face, wounded
from sutura.wound.training.cases import labelled_cases
from sutura.wound.training.learners import UNetLearner
from sutura.wound.training.loop import train
from sutura.wound.training.losses import LOSSES
from sutura.wound.training.surfaces import HealthyShapes, training_surface

_MESH = trimesh.creation.icosphere(subdivisions=3, radius=30)
BALL = Surface(np.array(_MESH.vertices), np.array(_MESH.faces))


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Beside other tests, PyTorch's threads spend most of their time waiting for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_the_losses_are_the_papers():
    p = np.array([0.9, 0.2, 0.4, 0.1])
    y = np.array([1.0, 0, 1, 0])
    p_of_truth = np.where(y, p, 1 - p)
    wound_weight = (len(p) - p.sum()) / p.sum()
    expected = {
        "focal": -np.mean(0.5 * (1 - p_of_truth) ** 2 * np.log(p_of_truth)),
        "dice": 1 - (2 * p @ y + 1) / (p @ p + y @ y + 1),
        "cross_entropy": -np.mean(np.log(p_of_truth)),
        "weighted_cross_entropy": -np.mean(np.where(y, wound_weight, 1) * np.log(p_of_truth)),
    }
    logits = torch.logit(torch.tensor(p))
    found = {name: loss(logits, torch.tensor(y)).item() for name, loss in LOSSES.items()}
    assert found == pytest.approx(expected)


def test_no_pose_changes_the_local_features():
    surface = wounded(BALL, np.random.default_rng(0)).surface
    turned = surface.moved(Rotation.random(rng=1).apply(surface.points) + 100)
    before, after = graph_of(surface), graph_of(turned)
    assert after.places == pytest.approx(before.places, abs=1e-5)
    assert after.directions == pytest.approx(before.directions, abs=1e-5)


def test_two_stream_weights_from_the_first_release_read_a_shallow_dent_as_they_did():
    """They suit only the features that they learnt from. A borderline dent shows any change."""
    face = example_face()
    distances = np.linalg.norm(face.points - [31.94, 78.0, 18.72], axis=1)
    depths = 1.2 * np.maximum(1 - (distances / 12) ** 2, 0)
    dented = face.moved(face.points - np.outer(depths, [0, 0, 1]))
    released = Path(__file__).with_name("two-streams.safetensors")
    probabilities = TwoStreams.load(released).probabilities(graph_of(dented))
    assert probabilities @ dented.areas == pytest.approx(205.7, rel=0.005)
    assert wound_probabilities(dented, released)[distances < 6].max() > 0.3


def test_numpy_and_pytorch_run_the_shipped_network_alike():
    pyramid = pyramid_of(Samples.of(wounded(BALL, np.random.default_rng(0)).surface))
    network = read_u_net(SHIPPED)
    by_torch = UNetLearner(network)(pyramid).detach().numpy()
    assert network.logits(pyramid) == pytest.approx(by_torch, abs=1e-3)
    assert SHIPPED.stat().st_size < 1e6


def test_dividing_the_triangles_hardly_changes_what_the_network_sees():
    coarse = wounded(example_face(), np.random.default_rng(0)).surface
    fine = Surface(*trimesh.remesh.subdivide(coarse.points, coarse.triangles))
    before = wound_probabilities(coarse)
    after = wound_probabilities(fine)[: len(before)]
    assert np.abs(after - before).max() < 0.3
    assert np.average(np.abs(after - before), weights=coarse.masses) < 0.005


@pytest.mark.slow
def test_the_full_network_has_the_papers_size_and_every_weight_learns():
    network = TwoStreams(replace(DESIGNS["full"], inputs="paper"))
    assert 2e6 < sum(weights.numel() for weights in network.parameters()) < 5e6

    graph = graph_of(BALL.part(np.arange(200))[0], "paper")
    labels = (torch.arange(200) < 20).float()
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01)
    # The input transformer's last layer starts at 0, so no gradient passes it in the first step.
    for _ in range(2):
        LOSSES["dice"](network(graph), labels).backward()
        optimiser.step()
    for name, weights in network.named_parameters():
        if "bias" not in name:
            assert weights.grad.abs().sum() > 0, name


def test_an_invented_training_surface_depends_on_its_seed_alone():
    surface, labels = training_surface(0, HealthyShapes())
    again, _ = training_surface(0, HealthyShapes())
    other, _ = training_surface(1, HealthyShapes())
    assert len(labels) == len(surface.points)
    assert np.array_equal(again.points, surface.points)
    assert not np.array_equal(other.points, surface.points)


@pytest.mark.slow
@pytest.mark.parametrize(("design", "inputs"), [(None, "pyramid"), (DESIGNS["slim"], "local")])
def test_training_on_labelled_scans_learns_and_its_weights_come_back(design, inputs):
    Path("scans").mkdir()
    for number, wound_count in enumerate([3, 3, 3, 3, 3, 0]):
        case = wounded(BALL, np.random.default_rng(number), wound_count)
        case.surface.as_trimesh().export(f"scans/{number}.stl")
        np.savetxt(f"scans/{number}.txt", np.flatnonzero(case.labels), "%d")
    cases = labelled_cases(Path("scans"), units="mm", inputs=inputs)
    (best,) = train(cases, design, ["cross_entropy"], steps=100, seed=0, report=print)
    assert best.wound_iou > 0.6

    best.network.save(Path("own.safetensors"))
    case = wounded(BALL, np.random.default_rng(9), 3)
    probabilities = wound_probabilities(case.surface, Path("own.safetensors"))
    region = case.surface.union(case.regions)
    assert probabilities[region].mean() > 0.5 > 5 * probabilities[~region].mean()
