"""`sutura forceps`: fit a calibration, estimate forces with it, or write example data.

Each command imports what it needs when it runs, so that `sutura --help` stays quick.
"""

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

_PLOT_SUFFIXES = (".png", ".pdf", ".svg")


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
    keep_outliers: Annotated[
        bool, Option("--keep-outliers", help="Fit even a row that disagrees with all the rest.")
    ] = False,
) -> None:
    """Fit a calibration, and write it with a report."""
    from sutura import forceps
    from sutura.cli.printing import print_table
    from sutura.forceps import reporting
    from sutura.forceps.comparison import compare
    from sutura.forceps.outliers import without_outliers
    from sutura.io.folders import OutputFile
    from sutura.report.document import Report, render_report

    if output.is_dir():
        raise InputError(f"{output} is a folder. Name the calibration's file, as in -o prong.json.")
    page = output.with_suffix(".html")
    _check_outputs([output, page], inputs=[table])

    loads = forceps.Loads.read(table, _split_names(forces), _split_names(gauges))
    with located(table):
        left_out: list[str] = []
        if not keep_outliers:
            loads, left_out = without_outliers(loads, degree, intercept)
        calibration = forceps.fit(
            loads, method, degree, intercept, varying, reml, seed, keep_outliers=True
        )

    overview = reporting.calibration_section(calibration, loads, left_out)
    scores = compare(loads, degree, intercept, seed)
    comparison = reporting.comparison_section(scores, loads.forces)
    report = render_report(Report(f"Calibration from {table.name}", [overview, comparison]))
    with OutputFile(output).staging() as file:
        forceps.save(calibration, file)
    OutputFile(page).write(report)

    gains = overview.tables[0]
    print(overview.lead, "\n\nGains:")
    print_table(gains.header, gains.rows)
    print(f"\nReport: {page}")
    for note in overview.paragraphs:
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
    mean_of: Annotated[
        float, Option(metavar="N", help="Each row is a mean of so many readings, or inf.")
    ] = 1,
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
    from sutura.io.folders import OutputFile

    _check_outputs([path for path in (output, plot) if path], inputs=[file, table])
    if limit is not None and not limit > 0:
        raise InputError(f"--limit is {limit:g}, but must be above 0.")
    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"{plot}: a plot must end in .png, .pdf or .svg.")

    calibration = forceps.load(file)
    recording = Recording.read(
        table, calibration, time, level=level, direction=direction, linex=linex, mean_of=mean_of
    )
    if output:
        OutputFile(output).write(recording.to_csv(limit))
    if as_json or not output:
        text = recording.to_json() if as_json else recording.to_csv(limit)
        # As bytes, so that the terminal's settings change neither encoding nor line endings
        sys.stdout.buffer.write(text.encode())
    if plot:
        with OutputFile(plot).staging() as picture:
            recording.plot(limit).savefig(picture, dpi=150)
    for note in recording.notes(limit):
        print(note, file=sys.stderr)


@app.command()
def example(
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR")] = Path("forceps-example"),
) -> None:
    """Write a simulated calibration table and a simulated recording."""
    import numpy as np

    from sutura.forceps import simulator
    from sutura.io.folders import OutputFile
    from sutura.io.spreadsheets import to_csv

    loads_file, recording_file = "simulated-loads.csv", "simulated-recording.csv"
    rng = np.random.default_rng(0)
    tables = {
        folder / loads_file: simulator.calibration_table(rng),
        folder / recording_file: simulator.recording(rng),
    }
    notice = "# Simulated by Sutura. No real forceps were measured.\r\n"
    for path, table in tables.items():
        OutputFile(path).write(notice + to_csv(table))
    print(
        f"Simulated data are in {folder.resolve()}. There, try:\n\n"
        f"sutura forceps fit {loads_file} --forces fx,fy,fz --gauges v1,v2,v3 -o prong.json\n"
        f"sutura forceps estimate prong.json {recording_file} --limit 1.5 --plot forces.png "
        "-o forces.csv"
    )


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    from sutura.io.folders import OutputFile

    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError(f"this command would write {outputs[0]} twice. Choose another name.")
    for path in outputs:
        OutputFile(path, inputs).check()
