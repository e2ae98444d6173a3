"""The paper's four losses (eqs. 14 to 17).

Each takes the network's logits, whose sigmoids are the probabilities p, and labels y of 0 or 1.
"""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

_LEAST_WOUNDED_SHARE = 0.01  # Caps the weight in a batch in which no wound is seen


def focal(logits: Tensor, labels: Tensor, alpha: float = 0.5, gamma: float = 2.0) -> Tensor:
    """The mean of −α (1 − q)^γ log q, for the probability q of the right class.

    Healthy triangles have 1 − α in place of α.
    """
    entropies = binary_cross_entropy_with_logits(logits, labels, reduction="none")
    class_weights = alpha * labels + (1 - alpha) * (1 - labels)
    q = (-entropies).exp()
    return (class_weights * (1 - q) ** gamma * entropies).mean()


def dice(logits: Tensor, labels: Tensor, epsilon: float = 1.0) -> Tensor:
    """1 − (2 Σpy + ε) / (Σp² + Σy² + ε)."""
    p = logits.sigmoid()
    return 1 - (2 * p @ labels + epsilon) / (p @ p + labels @ labels + epsilon)


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean of −y log p − (1 − y) log(1 − p)."""
    return binary_cross_entropy_with_logits(logits, labels)


def weighted_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The cross-entropy, with each wounded triangle of N weighted by (N − Σp)/Σp."""
    share = logits.detach().sigmoid().mean().clamp(min=_LEAST_WOUNDED_SHARE)
    return binary_cross_entropy_with_logits(logits, labels, pos_weight=(1 - share) / share)


LOSSES = {loss.__name__: loss for loss in (focal, dice, cross_entropy, weighted_cross_entropy)}
