"""`sutura solve` and `sutura mesh`."""

import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

from sutura import ranks
from sutura.catalogue import load_model
from sutura.cli.arguments import parse_settings
from sutura.cli.printing import print_result
from sutura.errors import InputError, RunFailed, explain, located
from sutura.io.files import files_named_in
from sutura.io.folders import OutputFolder
from sutura.io.results import result_folder
from sutura.model import Model, Result
from sutura.parameters import Values

# File descriptors, which C libraries write to without going through Python
_STDOUT = 1
_STDERR = 2

_LARGEST_PATTERN = 2**20  # Bytes


def solve(source: str, settings: list[str], folder: Path | None, as_json: bool) -> None:
    """Make one run, print it, and save it if a folder is given."""
    comm = ranks.world()
    first_rank = comm is None or comm.rank == 0
    with _output_to_stderr():
        model, home = load_case(source, settings)
        given = parse_settings(model, settings)
        with _drawing_a_refusal(model, given, folder if first_rank else None):
            values = model.settle(given)
        if folder:
            result_folder(folder, values, home)
        # A model that can split its mesh takes the communicator. Any other runs on one rank.
        if comm is not None and hasattr(model, "comm"):
            model.comm = comm
        elif not first_rank:
            return
        result = _run(model, values, home)
    try:
        if folder:  # First, since PETSc ends the process if it prints into a closed pipe.
            result.save(folder)
    finally:
        if first_rank:
            print_result(result, as_json, inputs=model.fixed | given)


def mesh(source: str, settings: list[str], folder: Path) -> None:
    """Export a model's mesh and a picture of its plan, without solving."""
    model, home = load_case(source, settings)
    given = parse_settings(model, settings)
    with _drawing_a_refusal(model, given, folder):
        _export_mesh(model, model.settle(given), folder, home)
    print(f"The plan and the mesh are in {folder}.")


@contextmanager
def _drawing_a_refusal(model: Model, given: Values, folder: Path | None) -> Iterator[None]:
    """If the block refuses the values, draw why. If not, remove any earlier such picture."""
    try:
        yield
    except InputError as error:
        figure = model.draw_refusal(given, error) if folder else None
        if not (folder and figure):
            raise
        with OutputFolder(folder, "refusal").staging() as staging:
            figure.savefig(staging / "refused.png", dpi=160)
        raise InputError(f"{error} It is drawn in {folder / 'refused.png'}.") from None
    if folder and (folder / "refused.png").exists():
        OutputFolder(folder, "refusal").clear()


def _export_mesh(model: Model, values: Values, folder: Path, home: Path) -> None:
    with OutputFolder(folder, "mesh", reads=files_named_in(values, home)).staging() as staging:
        staging.rmdir()  # A model makes the folder for its mesh itself.
        model.export_mesh(values, staging)
        # A pattern's copy is the user's to edit, so it is not recorded, and never replaced.
        for copy in staging.glob("*.toml"):
            if (folder / copy.name).exists():
                copy.unlink()
            else:
                copy.replace(folder / copy.name)


def _run(model: Model, values: Values, home: Path) -> Result:
    """Run in the folder `home`. An error in a user's own code is a failed run, and not our bug."""
    try:
        with chdir(home):
            return model.run(values)
    except (InputError, RunFailed):
        raise
    except Exception as error:
        raise RunFailed(explain(error)) from None


def load_case(source: str, settings: Sequence[str]) -> tuple[Model, Path]:
    """The model with a case file's parameters fixed, and the folder that its paths start from."""
    if not _is_case_file(source):
        return load_model(source), Path()
    from sutura.study.spec.schema import StudySpec

    try:
        spec = StudySpec.read(Path(source))
    except InputError:
        _refuse_pattern(source)
        # The file may have analyses. They are slow to import, so a plain case does without them.
        from sutura.study.study_file import StudyFile

        spec = StudyFile.read(Path(source))
    home = Path(source).resolve().parent
    with located(source):
        if spec.inputs or spec.data or spec.sampling.table:
            raise InputError("this is a study, not one case. Run it with `sutura study`.")
        further = [setting.partition("=")[0].strip() for setting in settings]
        return spec.load_model(home, further), home


def _refuse_pattern(source: str) -> None:
    """Patterns are TOML files too, and so are easily given in place of a case."""
    with suppress(OSError, UnicodeDecodeError, RecursionError, tomllib.TOMLDecodeError):
        if not Path(source).is_file() or Path(source).stat().st_size > _LARGEST_PATTERN:
            return
        keys = tomllib.loads(Path(source).read_text("utf-8-sig"))
        if "points" in keys and "model" not in keys:
            raise InputError(
                f"{source} looks like a flap's pattern. Use `flap --set pattern={source}`."
            )


def _is_case_file(source: str) -> bool:
    """Whether the argument is meant as a case file, and not as a model's name or Python file."""
    if ":" in source or source.endswith(".py"):
        return False
    return "." in source or Path(source).is_file()


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Send what a model or a C library prints to standard error, to keep it out of the JSON."""
    saved_stdout = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved_stdout, _STDOUT)
        os.close(saved_stdout)
