"""A surrogate's error, in words."""

from sutura.report.document import percent
from sutura.uncertainty import Accuracy


def describe_accuracy(accuracy: Accuracy) -> str:
    """What follows "The surrogate" in a sentence."""
    error = f"in tests, its error was {percent(accuracy.error)} of how much the output varies"
    if accuracy.is_good:
        return f"is good: {error}"
    if accuracy.explains_something:
        return f"is rough: {error}. More runs would improve it"
    return f"cannot be trusted: {error}. Make more runs"
