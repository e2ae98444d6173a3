"""Wound fillers: from a 3D scan of a wound to its measurements, and a part to print."""

from sutura.wound.workflow import Findings, examine

__all__ = ["Findings", "examine"]
