"""`sutura forceps`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sutura.errors import InputError, located

app = typer.Typer(
    help="Calibrate strain gauges, and estimate forces with intervals.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def fit(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="Applied forces, and the gauges' readings.")
    ],
    forces: Annotated[str, Option(metavar="fx,fy,fz", help="The columns of the forces.")],
    gauges: Annotated[str, Option(metavar="v1,v2,v3", help="The columns of the readings.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The report goes beside it, as .html.")
    ],
    method: Annotated[
        str, Option(help="wls, ols, bootstrap, weighted-bootstrap, multilevel or bayes.")
    ] = "wls",
    degree: Annotated[int, Option(help="Of the polynomial in each force.")] = 1,
    intercept: bool = True,
    varying: Annotated[str, Option(help="For multilevel: slope, intercept or both.")] = "slope",
    reml: Annotated[
        bool, Option("--reml/--ml", help="For multilevel: how variances are estimated.")
    ] = True,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Fit a calibration, and write it with a report."""
    from sutura import forceps
    from sutura.cli.printing import print_table
    from sutura.forceps import reporting
    from sutura.forceps.comparison import compare
    from sutura.io.files import write_whole
    from sutura.report.document import render_report

    if output.is_dir():
        raise InputError(f"{output} is a folder. Name the calibration's file, as in -o prong.json.")
    page = output.with_suffix(".html")
    _prepare([output, page], [table])
    loads = forceps.Loads.read(
        table, *([name.strip() for name in names.split(",")] for names in (forces, gauges))
    )
    with located(table):
        calibration = forceps.fit(loads, method, degree, intercept, varying, reml, seed)
    forceps.save(calibration, output)
    sections = reporting.sections_on(calibration, loads, compare(loads, degree, intercept, seed))
    write_whole(page, render_report(f"Calibration from {table.name}", sections))
    print(sections[0].lead, "\n\nGains:")
    print_table(sections[0].tables[0].header, sections[0].tables[0].rows)
    print(f"\nReport: {page}")
    for note in sections[0].paragraphs:
        print(note, file=sys.stderr)


@app.command()
def estimate(
    file: Annotated[Path, Argument(metavar="FILE", help="A calibration.")],
    table: Annotated[
        Path, Argument(metavar="TABLE", help="A recording, with a column for each gauge.")
    ],
    level: Annotated[float, Option(help="Of the intervals.")] = 0.95,
    linex: Annotated[
        float | None, Option(metavar="C", help="Raise each magnitude by C sd²/2.")
    ] = None,
    direction: Annotated[
        str | None, Option(metavar="FORCE", help="The one force that acts.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="CSV", help="Instead of printing.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="PNG", help="Draw the forces against time.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="By default time or t, or else the row.")
    ] = None,
    limit: Annotated[float | None, Option(help="A safety limit on each force's magnitude.")] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print one JSON object and nothing else.")
    ] = False,
) -> None:
    """Print a recording as CSV, with the forces and their intervals beside it."""
    from sutura import forceps
    from sutura.forceps.recordings import Recording
    from sutura.io.files import write_whole

    _prepare([path for path in (output, plot) if path], [file, table])
    if limit is not None and not limit > 0:
        raise InputError(f"--limit is {limit:g}, but must be above 0.")
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{plot}: a plot must end in .png, .pdf or .svg.")
    recording = Recording.read(
        table, forceps.load(file), time, level=level, direction=direction, linex=linex
    )
    if output:
        write_whole(output, recording.to_csv(limit))
    if as_json or not output:
        sys.stdout.buffer.write(
            (recording.to_json() if as_json else recording.to_csv(limit)).encode()
        )
    if plot:
        recording.plot(limit).savefig(plot, dpi=150)
    for note in recording.notes(limit):
        print(note, file=sys.stderr)


@app.command()
def example(
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR")] = Path("forceps-example"),
) -> None:
    """Write a simulated calibration table and a simulated recording."""
    import numpy as np
    import pandas as pd

    from sutura.forceps import simulator
    from sutura.io.files import write_whole
    from sutura.io.spreadsheets import to_csv

    rng, names = np.random.default_rng(0), ("simulated-loads.csv", "simulated-recording.csv")
    loads = simulator.calibration_loads(rng)
    columns = [f"{name} ({unit})" for name, unit in simulator.UNITS.items()]
    frames = (
        pd.DataFrame(np.hstack([loads.applied, loads.readings]).round(5), columns=columns),
        simulator.recording(rng),
    )
    _prepare([folder / name for name in names], [])
    for name, frame in zip(names, frames, strict=True):
        write_whole(
            folder / name,
            "# Simulated by Sutura. No real forceps were measured.\r\n" + to_csv(frame),
        )
    print(
        f"Simulated data are in {folder}. There, try:\n\n"
        f"sutura forceps fit {names[0]} --forces fx,fy,fz --gauges v1,v2,v3 -o prong.json\n"
        f"sutura forceps estimate prong.json {names[1]} --limit 1.5 --plot forces.png -o forces.csv"
    )


def _prepare(outputs: list[Path], inputs: list[Path]) -> None:
    paths = [path.resolve() for path in (*inputs, *outputs)]
    for path in outputs:
        if paths.count(path.resolve()) > 1 or path.is_dir():
            raise InputError(
                f"{path} is a folder, or a file that this command also uses. Choose another name."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
