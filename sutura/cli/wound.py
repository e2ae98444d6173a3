"""`sutura wound`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from sutura.errors import InputError, require_known


class _FillByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if named else ["fill", *args])


app = typer.Typer(
    cls=_FillByDefault,
    help="Measure the wounds in a 3D scan, and make fillers to print: sutura wound SCAN -o DIR.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folder = Annotated[Path, Option("--output", "-o", metavar="DIR")]
Units = Annotated[str, Option(help="Of the scan, and of --at: mm, cm, m, in or um.")]
ShapeModel = Annotated[Path | None, Option(metavar="DIR", help="Healthy faces with one topology.")]
Seed = Annotated[int, Option(min=0)]


@app.command()
def fill(
    scan: Annotated[Path, Argument(metavar="SCAN", help="STL, PLY, OBJ or GLB.")],
    folder: Folder,
    at: Annotated[
        list[str] | None, Option(metavar="X,Y,Z", help="A point in or near a wound. Repeatable.")
    ] = None,
    mask: Annotated[
        Path | None, Option(metavar="FILE", help="The wounds' triangles, numbered from 0.")
    ] = None,
    units: Units = "mm",
    shape_model: ShapeModel = None,
    weights: Annotated[Path | None, Option(metavar="FILE", help="From sutura wound train.")] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print one JSON object and nothing else.")
    ] = False,
) -> None:
    """Find and fill a scan's wounds. The word fill may be left out."""
    from sutura.cli.arguments import refuse_file
    from sutura.cli.printing import print_table
    from sutura.io.files import to_json
    from sutura.wound.scan import millimetres_in
    from sutura.wound.workflow import FILES, examine, refuse_others_files

    refuse_file(folder)
    refuse_others_files(folder)
    for path in filter(None, (scan, mask)):
        if path.resolve() in [(folder / name).resolve() for name in FILES]:
            raise InputError(f"this would overwrite {path}. Choose another folder with -o.")
    findings = examine(scan, [_point(text) for text in at or ()], mask, units, shape_model, weights)
    findings.save(folder)
    summary = findings.summary
    names = {"volume": "mm³", "area": "mm²", "depth": "mm", "length": "mm", "width": "mm"}
    if as_json:
        print(to_json(summary))
    elif summary["wounds"]:
        rows = (
            [str(n), *(f"{wound[name]:,.1f}" for name in names)]
            for n, wound in enumerate(summary["wounds"], 1)
        )
        print_table(["Wound", *(f"{name} ({unit})" for name, unit in names.items())], rows)
        print(f"\nCheck {folder / 'wound.png'} before printing {folder / 'filler.stl'}.")
    else:
        print("No wound was found. If there is one, point to it with --at X,Y,Z.")
    for hollow in summary["unsure"]:
        place = ",".join(f"{x / millimetres_in(units):.5g}" for x in hollow["at"])
        print(
            f"Unsure of a hollow {hollow['depth']:.1f} mm deep, so it is not filled. If it is a "
            f"wound, give --at={place}",
            file=sys.stderr,
        )


@app.command()
def example(
    folder: Folder = Path("wound-example"),
    wounds: Annotated[int, Option(min=1, max=8)] = 1,
    seed: Seed = 0,
) -> None:
    """Write an invented face with synthetic wounds, their mask and their true volumes."""
    import numpy as np

    from sutura.io.files import to_json, write_whole
    from sutura.wound.synthetic import example_face, wounded

    case = wounded(example_face(), np.random.default_rng(seed), wounds)
    scan = folder / "synthetic.ply"
    folder.mkdir(parents=True, exist_ok=True)
    case.surface.as_trimesh().export(scan)
    write_whole(scan.with_suffix(".txt"), "".join(f"{n}\n" for n in np.flatnonzero(case.labels)))
    write_whole(scan.with_suffix(".json"), to_json({"volumes": sorted(case.volumes, reverse=True)}))
    volumes = ", ".join(f"{volume:,.1f}" for volume in sorted(case.volumes, reverse=True))
    print(f"Synthetic wounds of {volumes} mm³. Try:\n\nsutura wound {scan} -o {folder / 'filled'}")


@app.command()
def train(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="For the best weights.")],
    scans: Annotated[
        Path | None,
        Option(metavar="DIR", help="Your own scans, each with a mask of its name, .txt."),
    ] = None,
    generate: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Synthetic cases; by default 200, or none with --scans."),
    ] = None,
    shape_model: ShapeModel = None,
    units: Units = "mm",
    size: Annotated[str, Option(help="slim, or the paper's full.")] = "slim",
    inputs: Annotated[
        str, Option(help="local, which no pose changes, or the paper's coordinates: paper.")
    ] = "local",
    losses: Annotated[
        list[str] | None, Option("--loss", help="By default, all four in turn. Repeatable.")
    ] = None,
    steps: Annotated[int, Option(min=10, help="For each loss.")] = 2000,
    seed: Seed = 0,
) -> None:
    """Train the network with each loss, and keep the one with the highest mean IoU."""
    from dataclasses import replace

    from sutura.cli.printing import print_table
    from sutura.wound.detection import require_torch
    from sutura.wound.shape_model import read_shape_model

    require_torch()
    from sutura.wound import training
    from sutura.wound.losses import LOSSES
    from sutura.wound.network import DESIGNS

    losses = [name.replace("-", "_") for name in losses or LOSSES]
    require_known("size", [size], DESIGNS)
    require_known("inputs", [inputs], ("local", "paper"))
    require_known("loss", losses, LOSSES)
    if output.suffix != ".safetensors" or not output.parent.is_dir():
        raise InputError(
            f"{output}: name a file that ends in .safetensors, in a folder that exists."
        )
    cases = training.labelled_cases(scans, units, inputs) if scans else []
    count = (0 if scans else 200) if generate is None else generate
    cases += training.generated_cases(
        count, read_shape_model(shape_model) if shape_model else None, inputs, seed
    )
    found = training.train(
        cases, replace(DESIGNS[size], inputs=inputs), losses, steps, seed, _report
    )
    found[0].network.save(output, loss=found[0].loss)
    rows = ([t.loss, f"{t.mean_iou:.4f}", f"{t.wound_iou:.3f}", f"{t.step:,}"] for t in found)
    print_table(["Loss", "Mean IoU", "Wound IoU", "Best at step"], rows)


def _report(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _point(text: str) -> list[float]:
    from sutura.parameters import Parameter

    parts = text.strip("()[] ").replace(",", " ").split()
    if len(parts) != 3:
        raise InputError(f"--at takes three numbers, as in 12.5,-30,81, not '{text}'.")
    return [Parameter("--at").number(part) for part in parts]
