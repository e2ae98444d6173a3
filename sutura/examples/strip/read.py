"""Reads what CalculiX printed in one run's folder."""

from pathlib import Path


def outputs(folder: Path) -> dict[str, float]:
    """The file ends with the time that the last increment reached, and then the total force."""
    words = (folder / "strip/strip.dat").read_text().split()
    time, force, _, _ = map(float, words[-4:])
    if time < 1:
        raise ValueError(f"CalculiX reached only {time:.0%} of the stretch")
    return {"force": force}
