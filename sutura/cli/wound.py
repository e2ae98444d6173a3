"""`sutura wound`: fill a scan's wounds, write an example, or train the network.

Each command imports what it needs when it runs, so that `sutura --help` stays quick.
"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from sutura.errors import InputError, require_known

_MEASURE_UNITS = {"area": "mm²", "depth": "mm", "length": "mm", "width": "mm"}
_DEFAULT_GENERATED_CASES = 200


class _FillByDefault(TyperGroup):
    """Reads `sutura wound SCAN` as `sutura wound fill SCAN`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "--help"):
            args = ["fill", *args]
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_FillByDefault,
    help="Measure the wounds in a 3D scan, and make fillers to print: sutura wound SCAN -o DIR.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR")]
Units = Annotated[
    str | None, Option(help="Of the scan and --at: mm, cm, m, in or um. By default its own, or mm.")
]
ShapeModelFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Healthy faces with one topology.")
]
Seed = Annotated[int, Option(min=0)]


@app.command()
def fill(
    scan: Annotated[Path, Argument(metavar="SCAN", help="STL, PLY, OBJ, GLB, VTK or VTP.")],
    folder: Folder,
    at: Annotated[
        list[str] | None, Option(metavar="X,Y,Z", help="A point in or near a wound. Repeatable.")
    ] = None,
    mask: Annotated[
        Path | None, Option(metavar="FILE", help="The wounds' triangles, numbered from 0.")
    ] = None,
    units: Units = None,
    shape_model: ShapeModelFolder = None,
    weights: Annotated[Path | None, Option(metavar="FILE", help="From sutura wound train.")] = None,
    least_thickness: Annotated[float, Option(metavar="MM", help="Of a filler.")] = 0.5,
    as_json: Annotated[
        bool, Option("--json", help="Print one JSON object and nothing else.")
    ] = False,
) -> None:
    """Find and fill a scan's wounds. The word fill may be left out."""
    from sutura.io.files import to_json
    from sutura.wound import examine
    from sutura.wound.findings import findings_folder

    findings_folder(folder, reads=[scan, mask] if mask else [scan])
    points = [_parse_point(text) for text in at or ()]
    findings = examine(scan, points, mask, units, shape_model, weights, least_thickness)
    findings.save(folder)

    summary = findings.summary
    if as_json:
        print(to_json(summary))
    elif summary["wounds"]:
        _print_wounds(summary["wounds"], folder)
    else:
        width, depth = findings.quality.smallest_wound
        print(
            f"No wound was found. On this scan, one under about {width:.0f} mm across or "
            f"{depth:.0f} mm deep could be missed, as could a broad, smooth dish or a lost tip. "
            "If there is one, point to it with --at X,Y,Z."
        )
    for hollow in summary["unsure"]:
        _warn_of_hollow(hollow, findings.scan.unit)


@app.command()
def example(
    folder: Folder = Path("wound-example"),
    wounds: Annotated[int, Option(min=1, max=8)] = 1,
    seed: Seed = 0,
) -> None:
    """Write an invented face with synthetic wounds, their mask and their true volumes."""
    import numpy as np

    from sutura.geometry.scans.scan import write_mask
    from sutura.io.files import to_json, write_whole
    from sutura.io.folders import OutputFolder
    from sutura.io.surfaces import write_surface
    from sutura.wound.synthetic import example_face, wounded

    case = wounded(example_face(), np.random.default_rng(seed), wounds)
    volumes = sorted(case.volumes, reverse=True)

    with OutputFolder(folder, "wound-example").staging() as staging:
        write_surface(staging / "synthetic.ply", case.surface.points, case.surface.triangles, None)
        write_mask(staging / "synthetic.txt", np.flatnonzero(case.labels))
        write_whole(staging / "synthetic.json", to_json({"volumes": volumes}))
    scan = folder / "synthetic.ply"

    listed = ", ".join(f"{volume:,.1f}" for volume in volumes)
    subject = "A synthetic wound" if len(volumes) == 1 else "Synthetic wounds"
    print(f"{subject} of {listed} mm³. Try:\n\nsutura wound {scan} -o {folder / 'filled'}")


@app.command()
def train(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="For the best weights.")],
    scans: Annotated[
        Path | None,
        Option(metavar="DIR", help="Your own scans, each with a mask of its name, .txt."),
    ] = None,
    healthy: Annotated[
        Path | None, Option(metavar="DIR", help="Healthy scans, to carve synthetic wounds in.")
    ] = None,
    generate: Annotated[
        int | None,
        Option(
            min=0, metavar="N", help="Synthetic cases; by default 200, or none with only --scans."
        ),
    ] = None,
    shape_model: ShapeModelFolder = None,
    units: Units = None,
    start_from: Annotated[
        str | None, Option(metavar="FILE|shipped", help="Weights to go on training.")
    ] = None,
    size: Annotated[
        str | None, Option(help="Train the paper's two-stream network: slim, or its own full size.")
    ] = None,
    inputs: Annotated[
        str | None,
        Option(help="Of that network: local, which no pose changes, or coordinates: paper."),
    ] = None,
    losses: Annotated[
        list[str] | None, Option("--loss", help="By default, all four in turn. Repeatable.")
    ] = None,
    steps: Annotated[int, Option(min=10, help="For each loss.")] = 2000,
    seed: Seed = 0,
) -> None:
    """Train the network with each loss, and keep the one with the highest mean IoU."""
    from dataclasses import replace

    from sutura.cli.printing import print_table
    from sutura.io.folders import OutputFile
    from sutura.wound.detection import read_u_net, require_torch
    from sutura.wound.networks import u_net
    from sutura.wound.networks.triangle_graph import INPUTS
    from sutura.wound.shape_model import read_shape_model
    from sutura.wound.training.cases import generated_cases, labelled_cases, scans_in
    from sutura.wound.training.surfaces import HealthyShapes

    require_torch()  # Before the imports that need it
    from sutura.wound.networks.two_streams import DESIGNS
    from sutura.wound.training import loop
    from sutura.wound.training.losses import LOSSES

    design = None
    if size or inputs:
        require_known("size", [size or "slim"], DESIGNS)
        require_known("inputs", [inputs or "local"], INPUTS)
        design = replace(DESIGNS[size or "slim"], inputs=inputs or "local")
    start = None
    if start_from:
        start = read_u_net(u_net.SHIPPED if start_from == "shipped" else Path(start_from))
        if design or not start:
            raise InputError("--start-from is for the U-Net, and not for a two-stream network.")
    losses = [name.replace("-", "_") for name in losses or LOSSES]
    require_known("loss", losses, LOSSES)
    if output.suffix != ".safetensors" or not output.parent.is_dir():
        raise InputError(
            f"{output}: name a file that ends in .safetensors, in a folder that exists."
        )

    OutputFile(output).check()

    if generate is None:
        generate = 0 if scans and not healthy else _DEFAULT_GENERATED_CASES
    kind = design.inputs if design else "pyramid"
    faces = read_shape_model(shape_model) if shape_model else None
    shapes = HealthyShapes(faces, scans_in(healthy) if healthy else (), units)
    cases = labelled_cases(scans, units, kind) if scans else []
    cases += generated_cases(generate, shapes, kind, seed)

    ranked = loop.train(cases, start or design, losses, steps, seed, report=_print_progress)
    best = ranked[0]
    with OutputFile(output).staging() as file:
        best.network.save(file, loss=best.loss)
    rows = [
        [trained.loss, f"{trained.mean_iou:.4f}", f"{trained.wound_iou:.3f}", f"{trained.step:,}"]
        for trained in ranked
    ]
    print_table(["Loss", "Mean IoU", "Wound IoU", "Best at step"], rows)


def _parse_point(text: str) -> list[float]:
    """Three numbers, between commas or spaces, and in brackets or not."""
    from sutura.parameters import Parameter

    parts = text.strip("()[] ").replace(",", " ").split()
    if len(parts) != 3:
        raise InputError(f"--at takes three numbers, as in 12.5,-30,81, not '{text}'.")
    return [Parameter("--at").number(part) for part in parts]


def _print_wounds(wounds: list[dict[str, Any]], folder: Path) -> None:
    from sutura.cli.printing import print_table
    from sutura.wound.findings import FILLER_FILE, PICTURE_FILE

    header = ["Wound", "volume (mm³)", "95% interval"]
    header += [f"{name} ({unit})" for name, unit in _MEASURE_UNITS.items()]
    rows = []
    for number, wound in enumerate(wounds, start=1):
        low, high = wound["volume_interval"]
        volume = [f"{wound['volume']:,.0f}", f"{low:,.0f} to {high:,.0f}"]
        rows.append([str(number), *volume, *(f"{wound[name]:,.1f}" for name in _MEASURE_UNITS)])
    print_table(header, rows)
    for number, wound in enumerate(wounds, start=1):
        if wound["unscanned_area"]:
            print(
                f"The scan has a hole of {wound['unscanned_area']:,.0f} mm² in wound {number}. "
                "Its bed is guessed there, and may be deeper."
            )
    print(
        f"\nCheck {folder / PICTURE_FILE} before printing {folder / FILLER_FILE}, which is at "
        f"least {wounds[0]['least_thickness']:.2g} mm thick."
    )


def _warn_of_hollow(hollow: dict[str, Any], unit: float) -> None:
    """Give the option that would fill a hollow, in the scan's own unit."""
    place = ",".join(f"{x / unit:.5g}" for x in hollow["at"])
    opening = f"Unsure of a hollow {hollow['depth']:.1f} mm deep"
    if hollow["flaw"]:
        message = f"{opening} at {place}, so it is not filled: {hollow['flaw']}."
    else:
        message = f"{opening}, so it is not filled. If it is a wound, give --at={place}"
    print(message, file=sys.stderr)


def _print_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
