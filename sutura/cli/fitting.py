"""`sutura fit`."""

from pathlib import Path

from sutura.cli.arguments import refuse_file
from sutura.cli.printing import print_table
from sutura.errors import InputError
from sutura.fitting import fit_skin
from sutura.io.files import to_json


def fit(table: Path, stress: str, folder: Path, seed: int) -> None:
    refuse_file(folder)
    samples = folder / "samples.csv"
    if samples.exists() and not (folder / "fit.json").exists():
        raise InputError(f"the fit would overwrite {samples}. Choose another folder with -o.")
    found = fit_skin(table, stress, seed)
    found.save(folder)
    posterior = found.describe()["posterior"]
    rows = [
        [
            name,
            f"{entry['median']:.4g}",
            "{:.4g} to {:.4g}".format(*entry["interval_95"]),
            entry["unit"],
        ]
        for name, entry in posterior.items()
    ]
    print_table(["Parameter", "Median", "95% interval", "Unit"], rows)
    print(
        f"\nMisfit: {found.misfit:.1%}.", *found.notes, "\nIn a study file:\n\n[inputs]", sep="\n"
    )
    for name in posterior:
        print(f"{name} = {{ samples = {to_json(samples.as_posix())} }}")
