"""The report on a calibration, and the picture of a recording's forces."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sutura.forceps.calibration import Calibration, Estimates, singular_message
from sutura.forceps.loads import MIXED, Loads
from sutura.model import Array
from sutura.parameters import label
from sutura.plotting.style import BLUE, COLOURS, GREY, VERMILION, legend, literal, name_axes, panels
from sutura.report.document import Picture, Section, Table, number, percent

_MOST_DRAWN = 4000


def notes_on(calibration: Calibration, loads: Loads) -> list[str]:
    """What a user must know before trusting it."""
    notes = [f"Note: {singular_message(tied)}"] if (tied := calibration.confounded()) else []
    # Neighbours in load share a residual's sign if the curve is wrong, and not if it is noise.
    residuals = loads.readings - calibration.predict(loads.applied)
    for axis, force in enumerate(loads.forces):
        along = np.flatnonzero(loads.directions == axis)
        ordered = residuals[along[np.argsort(loads.applied[along, axis], kind="stable")]]
        alike = (ordered[1:] * ordered[:-1]).sum(axis=0) / np.sqrt(max(len(along), 1))
        sd = np.sqrt(calibration.noise[axis].diagonal())
        for gauge in np.array(loads.gauges)[
            alike > 3.5 * np.maximum(sd**2, (ordered**2).sum(axis=0) / max(len(along), 1))
        ]:
            notes.append(
                f"Note: the residuals of {gauge} bend with {force}, so intervals are too narrow at "
                "some loads. Try a higher --degree."
            )
    return notes


def sections_on(
    calibration: Calibration, loads: Loads, comparison: Iterable[Mapping[str, Any]]
) -> list[Section]:
    forces, gauges = (
        [label(name, loads.units.get(name, "")) for name in names]
        for names in (loads.forces, loads.gauges)
    )
    gains, sd = calibration.gains, np.sqrt(calibration.noise.diagonal(axis1=1, axis2=2)).T
    responses = np.abs(gains) * loads.scales

    def by_gauge(caption: str, values: Array, form: Any = number) -> Table:
        return Table(
            caption,
            ["Gauge", *forces],
            [[name, *map(form, row)] for name, row in zip(gauges, values, strict=True)],
        )

    tables = [
        by_gauge("Gains: each gauge's mean slope over each force's range.", gains),
        by_gauge(
            "Cross-talk: a gauge's response to each full load, over its largest.",
            responses / responses.max(axis=1, keepdims=True),
            percent,
        ),
        by_gauge("Noise: each gauge's standard deviation under loads in each direction.", sd),
    ]
    lead = (
        f"Fitted to {len(loads.applied):,} loads by the method “{calibration.method}”, with degree "
        f"{calibration.degree}. The gain matrix's condition number is "
        f"{calibration.condition_number:.3g}."
    )
    rows = [
        [
            "known" if row["known"] else "unknown",
            row["force"],
            row["method"],
            number(row["error"], 3),
            number(row["width"], 3),
            f"{percent(row['coverage'])} of {row['loads']}",
        ]
        for row in sorted(
            comparison, key=lambda row: (not row["known"], loads.forces.index(row["force"]))
        )
    ]
    caption = (
        "Five-fold cross-validation, in each force's unit. Coverage should be near 95%, and on 40 "
        "loads it scatters by about 7 points either way. Methods that do not apply are left out."
    )
    compared = Table(
        caption,
        ["Direction", "Force", "Method", "Rms error", "Mean width", "Coverage of 95% intervals"],
        rows,
    )
    residuals = Picture(
        "residuals", _draw_residuals(calibration, loads, gauges), "Residuals by direction."
    )
    return [
        Section("The calibration", notes_on(calibration, loads), tables, [residuals], lead),
        Section("The methods compared", tables=[compared]),
    ]


def _draw_residuals(calibration: Calibration, loads: Loads, labels: list[str]) -> Figure:
    figure, axes = panels(len(labels), width=3.7 if len(labels) > 1 else 6)
    residuals = loads.readings - calibration.predict(loads.applied)
    size = loads.applied[np.arange(len(residuals)), loads.shares.argmax(axis=1)]
    for ax, name, column in zip(axes, labels, residuals.T, strict=True):
        ax.axhline(0, color=GREY, lw=0.8)
        for direction in np.unique(loads.directions):
            along = np.flatnonzero(loads.directions == direction)[:: 1 + len(size) // _MOST_DRAWN]
            colour, words = (
                (GREY, "mixed or none")
                if direction == MIXED
                else (COLOURS[direction % 6], loads.forces[direction])
            )
            ax.plot(size[along], column[along], ".", ms=4, color=colour, label=literal(words))
        name_axes(ax, label("load", loads.units.get(loads.forces[0], "")), f"residual of {name}")
    legend(axes[0])
    return figure


def draw_forces(
    found: Estimates, units: Mapping[str, str], time: Array, time_label: str, limit: float | None
) -> Figure:
    """A long recording is drawn as the envelope of short stretches, which loses no peak."""
    figure, axes = panels(len(found.forces), columns=1, width=9, height=2.2)
    starts = np.arange(0, len(time), 1 + len(time) // _MOST_DRAWN)
    flagged = np.logical_or.reduceat(found.flags != "", starts)
    for axis, (ax, name) in enumerate(zip(axes, found.forces, strict=True)):
        for low, high, words in (
            (found.lower, found.upper, "interval"),
            (found.estimate, found.estimate, "estimate"),
        ):
            lowest, highest = (
                np.fmin.reduceat(low[:, axis], starts),
                np.fmax.reduceat(high[:, axis], starts),
            )
            alpha, width = (0.25, 0) if words == "interval" else (1, 0.8)
            ax.fill_between(
                time[starts], lowest, highest, color=BLUE, alpha=alpha, lw=width, label=words
            )
        if flagged.any():
            ax.plot(
                time[starts][flagged],
                [0.03] * flagged.sum(),
                "|",
                color=VERMILION,
                transform=ax.get_xaxis_transform(),
                label="flagged",
            )
        for sign in (1, -1) if limit else ():
            ax.axhline(
                sign * (limit or 0),
                color=VERMILION,
                ls="--",
                lw=1,
                label="limit" if sign > 0 else None,
            )
        name_axes(ax, time_label if ax is axes[-1] else "", label(name, units.get(name, "")))
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )
    return figure
