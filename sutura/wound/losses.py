"""The paper's four losses (eqs. 14 to 17), of log-odds and of labels that are 0 or 1."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits


def focal(odds: Tensor, labels: Tensor, alpha: float = 0.5, gamma: float = 2.0) -> Tensor:
    surprise = binary_cross_entropy_with_logits(odds, labels, reduction="none")
    balance = alpha * labels + (1 - alpha) * (1 - labels)
    return (balance * (1 - (-surprise).exp()) ** gamma * surprise).mean()


def dice(odds: Tensor, labels: Tensor, epsilon: float = 1.0) -> Tensor:
    p = odds.sigmoid()
    return 1 - (2 * p @ labels + epsilon) / (p @ p + labels @ labels + epsilon)


def cross_entropy(odds: Tensor, labels: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(odds, labels)


def weighted_cross_entropy(odds: Tensor, labels: Tensor) -> Tensor:
    """Wounded triangles weigh (N − Σp)/Σp, which is capped for a batch that has none."""
    share = odds.detach().sigmoid().mean().clamp(min=0.01)
    return binary_cross_entropy_with_logits(odds, labels, pos_weight=(1 - share) / share)


LOSSES = {loss.__name__: loss for loss in (focal, dice, cross_entropy, weighted_cross_entropy)}
