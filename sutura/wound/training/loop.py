"""Training a network with each loss, and keeping the best by validation, as the paper does.

A network is judged by intersection over union (IoU): the area where it and the labels both give
a class, over the area where either does. The mean IoU is that of wounded and of healthy skin.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from joblib import Parallel, delayed
from torch.optim import AdamW, Muon, Optimizer
from torch.optim.lr_scheduler import LambdaLR

from sutura.wound.networks.two_streams import NetworkDesign, TwoStreams
from sutura.wound.networks.u_net import UNet
from sutura.wound.training.cases import Case, split_cases
from sutura.wound.training.learners import UNetLearner
from sutura.wound.training.losses import LOSSES

Learner = UNetLearner | TwoStreams

_CASES_PER_STEP = 3
_PEAK_RATE = 0.005
_WEIGHT_DECAY = 0.05
_WARM_UP_SHARE = 0.03  # Of the steps, over which the rate rises to its peak
_MOST_GRADIENT_NORM = 0.3
_NARROW = 12  # A matrix with a side no longer than this reads the input or writes the output.
_VALIDATIONS = 5  # Spread evenly over the steps, and ending with the last


@dataclass(frozen=True)
class Checkpoint:
    """A network at the step where its mean IoU on the validation cases was highest."""

    loss: str
    network: Learner
    mean_iou: float
    wound_iou: float
    step: int


def train(
    cases: Sequence[Case],
    design: NetworkDesign | UNet | None,
    losses: Sequence[str],
    steps: int,
    seed: int,
    report: Callable[[str], None],
) -> list[Checkpoint]:
    """A network for each loss, the best first. `report` is given a line at each validation.

    Args:
        design: That of a two-stream network; a U-Net to go on from; or None for a new U-Net.
    """
    training, validation = split_cases(cases)
    # On a processor, a small network runs better side by side with others than on several threads.
    jobs = 1 if torch.cuda.is_available() or len(losses) == 1 else -1
    networks = Parallel(n_jobs=jobs, max_nbytes=None)(
        delayed(_train_one)(training, validation, design, loss, steps, seed, report)
        for loss in losses
    )
    return sorted(networks, key=lambda trained: -trained.mean_iou)


def _train_one(
    training: list[Case],
    validation: list[Case],
    design: NetworkDesign | UNet | None,
    loss: str,
    steps: int,
    seed: int,
    report: Callable[[str], None],
) -> Checkpoint:
    """Train at a rate that rises and then falls to 0, and return the best that validation saw."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network: Learner = (
        TwoStreams(design) if isinstance(design, NetworkDesign) else UNetLearner(design)
    )
    network.to("cuda" if torch.cuda.is_available() else "cpu")

    def share_of_peak_rate(step: int) -> float:
        return min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)

    optimisers = _optimisers(network)
    schedules = [LambdaLR(optimiser, share_of_peak_rate) for optimiser in optimisers]
    validation_interval = max(steps // _VALIDATIONS, 1)

    checkpoints = []
    for step in range(1, steps + 1):
        network.train()
        network.zero_grad()
        batch = [training[index] for index in rng.integers(len(training), size=_CASES_PER_STEP)]
        _loss_on(batch, network, loss).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MOST_GRADIENT_NORM)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()

        if (steps - step) % validation_interval == 0:
            wound_iou, healthy_iou = _ious(network, validation)
            report(f"{loss}, step {step:,}: wound IoU {wound_iou:.3f}")
            mean_iou = (wound_iou + healthy_iou) / 2
            snapshot = copy.deepcopy(network).cpu()
            checkpoints.append(Checkpoint(loss, snapshot, mean_iou, wound_iou, step))
    return max(checkpoints, key=lambda trained: trained.mean_iou)


def _optimisers(network: Learner) -> list[Optimizer]:
    """Muon for the hidden layers' matrices, which it trains in far fewer steps; else AdamW."""
    hidden, others = [], []
    for weights in network.parameters():
        if weights.ndim == 2 and min(weights.shape) > _NARROW:
            hidden.append(weights)
        else:
            others.append(weights)
    return [
        Muon(hidden, _PEAK_RATE, _WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        AdamW(others, _PEAK_RATE, weight_decay=0, fused=True),
    ]


def _loss_on(batch: list[Case], network: Learner, loss: str) -> torch.Tensor:
    logits = torch.cat([network(case.graph) for case in batch])
    labels = torch.from_numpy(np.concatenate([case.labels for case in batch])).to(logits)
    return LOSSES[loss](logits, labels)


def _ious(network: Learner, cases: list[Case]) -> tuple[float, float]:
    """The IoU of wounded and of healthy skin, over all the cases together."""
    network.eval()
    both_wounded = both_healthy = disputed = np.float64(0)
    for graph, labels in cases:
        with torch.no_grad():
            predicted = network(graph).cpu().numpy() > 0
        wounded = labels > 0.5
        both_wounded += graph.areas[wounded & predicted].sum()
        both_healthy += graph.areas[~wounded & ~predicted].sum()
        disputed += graph.areas[wounded != predicted].sum()
    wound_iou = both_wounded / (both_wounded + disputed)
    healthy_iou = both_healthy / (both_healthy + disputed)
    return float(wound_iou), float(healthy_iou)
