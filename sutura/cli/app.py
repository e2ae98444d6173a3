"""The `sutura` command. Each subcommand imports what it needs, so that `--help` is instant."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sutura.cli import forceps, wound
from sutura.cli.exits import reporting_errors
from sutura.study.runs.garbage import importing_for_good

app = typer.Typer(
    help="Simulate surgery, and say how sure the answer is.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(wound.app, name="wound")
app.add_typer(forceps.app, name="forceps")

# Arguments and options that several commands share
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help='Set a parameter, as in mu="5.8 kPa". Repeatable.'),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
ResultFolder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="Save a picture, JSON and VTU.")
]
ModelSource = Annotated[str, Argument(metavar="MODEL|FILE", help="A model or a case file.")]
StudySource = Annotated[str, Argument(metavar="FILE|EXAMPLE", help="A study file or an example.")]


@app.command()
def models(name: Annotated[str | None, Argument(help="A model to describe.")] = None) -> None:
    """List the models, or one model's parameters and outputs."""
    from sutura.cli import listing

    if name:
        listing.describe_model(name)
    else:
        listing.list_models()


@app.command()
def example(
    name: Annotated[str | None, Argument(help="An example to print.")] = None,
    folder: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Copy it there, with its files.")
    ] = None,
) -> None:
    """List the shipped studies, or print one to copy and edit."""
    from sutura.cli import listing

    if name and folder:
        listing.copy_example(name, folder)
    elif name:
        listing.print_example(name)
    else:
        listing.list_examples()


@app.command()
def solve(
    source: ModelSource,
    settings: Settings = None,
    folder: ResultFolder = None,
    as_json: AsJson = False,
) -> None:
    """Make one run. Under mpiexec, its mesh is split over the ranks."""
    from sutura.cli.solving import solve

    solve(source, settings or [], folder, as_json)


@app.command()
def plan(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A case, a study or a scan to start from.")
    ] = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="By default, any that is free.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Lay out a flap or aim needles in the browser, and solve. Ctrl+C ends it."""
    from sutura.planner.server import serve

    serve(file, port, opens_browser=not no_browser)


@app.command()
def mesh(
    source: ModelSource,
    settings: Settings = None,
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR")] = Path("mesh"),
) -> None:
    """Draw the plan without solving, and export its mesh for other solvers."""
    from sutura.cli.solving import mesh

    mesh(source, settings or [], folder)


@app.command()
def fit(
    tables: Annotated[
        list[Path], Argument(metavar="TABLE...", help="Uniaxial or biaxial tests of skin.")
    ],
    stress: Annotated[
        str, Option(metavar="nominal|true", help="Force over the first area, or over the present.")
    ],
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR")] = Path("fit"),
    columns: Annotated[
        str | None,
        Option(metavar="LIST", help="As stretch,stress in turn, or as stretch=HEADING,stress=..."),
    ] = None,
    unit: Annotated[str, Option(help="Of stresses that state none.")] = "",
    angle: Annotated[
        str | None, Option(metavar="DEGREES|fit", help="Of the fibres, from the pull or from x.")
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="FILE.py:NAME", help="A flap whose own material is to be fitted."),
    ] = None,
    seed: int = 0,
) -> None:
    """Fit the flap's material to tensile tests, with its uncertainty."""
    from sutura.cli.fitting import fit

    fit(tables, stress, folder, seed, model, columns=columns, unit=unit, angle=angle)


@app.command()
def study(
    source: StudySource,
    folder: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="By default, the study's name.")
    ] = None,
    workers: Annotated[
        int | None, Option("--jobs", "-j", metavar="N", help="Runs at once; by default, all cores.")
    ] = None,
    retry_failed: Annotated[bool, Option("--retry-failed", help="Try failed runs again.")] = False,
    seed: Annotated[int | None, Option(metavar="N", help="In place of the file's own.")] = None,
    runs_only: Annotated[
        bool, Option("--runs-only", help="Make the runs, and leave the analyses for later.")
    ] = False,
    share: Annotated[
        str | None, Option(metavar="K/N", help="Make only the Kth of N shares of the runs.")
    ] = None,
) -> None:
    """Sample, solve, fit, analyse and report. Run again, it resumes."""
    from sutura.study.head_start import head_start

    with head_start(source, workers):
        with importing_for_good():
            from sutura.cli import studying

        options = studying.Options(retry_failed, progress=True, seed=seed)
        if runs_only or share is not None:
            studying.make_runs(source, folder, workers, options, share)
        else:
            studying.study(source, folder, workers, options)


@app.command()
def design(source: StudySource) -> None:
    """Print a study's runs as CSV, for another solver to make."""
    from sutura.cli.studying import print_design

    print_design(source)


@app.command()
def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="A study folder.")],
    settings: Settings = None,
    table: Annotated[
        Path | None, Option(metavar="FILE", help="Predict each row of a table, and print CSV.")
    ] = None,
    output: ResultFolder = None,
    extrapolate: Annotated[
        bool, Option("--extrapolate", help="Allow inputs outside the study's ranges.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Ask a study's surrogate, and get its standard deviation too."""
    from sutura.cli.predicting import predict

    predict(folder, settings or [], table, output, extrapolate, as_json)


@app.command()
def serve(
    source: Annotated[
        str,
        Argument(metavar="MODEL|FILE|DIR", help="A model, a case file, or a study's surrogate."),
    ],
    settings: Settings = None,
    inputs: Annotated[
        str,
        Option(metavar="LIST", help="The numbers that a client gives. A surrogate knows its own."),
    ] = "",
    outputs: Annotated[str, Option(metavar="LIST", help="By default, all but fields.")] = "",
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="0 is any that is free.")
    ] = 4242,
) -> None:
    """Serve a model to UM-Bridge clients on this machine. Ctrl+C ends it."""
    from sutura.cli.serving import serve

    serve(source, settings or [], inputs, outputs, port)


def main() -> None:
    """What the `sutura` executable runs."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal has μ and °.
    with reporting_errors():
        app()
