"""An outside program's command: finding it, checking it, running it, and quoting its log."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from sutura.catalogue.templates import Template
from sutura.errors import InputError, RunFailed

LOG = "sutura.log"

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish")
_LOG_BYTES = 40_000  # That are searched, at the end, for a line to quote
_LONGEST_QUOTE = 200  # Characters


def find_program(program: str, folder: Path) -> Path:
    """An installed program by its name, or one by its path from a folder."""
    found = shutil.which(folder / program if os.sep in program else program)
    if found:
        return Path(found)
    if " " in program:
        cure = 'Give each argument by itself, as in ["ccx", "job"].'
    elif (folder / program).is_file():
        name = Path(program).name
        cure = f'To run the file of that name, make it executable, and write "./{name}".'
    elif program == "ccx":  # The shipped example needs it.
        cure = "Install CalculiX: conda-forge has it, as calculix. Or give its whole path."
    else:
        cure = "Install it, or give its whole path."
    raise InputError(f"the program '{program}' was not found. {cure}")


def refuse_values_in_scripts(command: Sequence[str]) -> None:
    """A shell would run a value as code, if that stood in its script."""
    for index, word in enumerate(command):
        script = _script_among(command[index + 1 :]) if Path(word).name in _SHELLS else ""
        if Template(script, "command").placeholders:
            raise InputError(
                "a value may not stand in a shell's script. Put it after the script, which reads "
                'it as "$1": ["sh", "-c", "solve \\"$1\\"", "sh", "{{ load }}"].'
            )


def _script_among(arguments: Sequence[str]) -> str:
    """A shell's first argument that is no option, if -c came before it. Otherwise, nothing."""
    takes_script = False
    is_options_value = False
    for argument in arguments:
        if is_options_value:
            is_options_value = False
        elif argument.startswith("--"):
            takes_script |= argument == "--command"
            is_options_value = argument in ("--rcfile", "--init-file")
        elif argument.startswith(("-", "+")):
            takes_script |= "c" in argument
            is_options_value = "o" in argument.lower()  # As in -o pipefail
        else:
            return argument if takes_script else ""
    return ""


def run_command(command: Sequence[str], folder: Path, name: str) -> None:
    """Run it in a folder, and log what it prints. If it fails, the error calls it by this name."""
    with (folder / LOG).open("wb") as log:
        status = subprocess.call(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT
        )
    if status > 0:
        raise RunFailed(f"{name} ended with status {status}.{quote_from_log(folder)}")
    if status < 0:
        raise RunFailed(f"{name} died ({signal.strsignal(-status)}).{quote_from_log(folder)}")


def quote_from_log(folder: Path) -> str:
    """The first of the log's last lines that speaks of an error, or else its very last."""
    with (folder / LOG).open("rb") as log:
        size = log.seek(0, os.SEEK_END)
        log.seek(max(size - _LOG_BYTES, 0))
        text = log.read().decode(errors="replace")
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if not lines:
        return ""
    quoted = next((line for line in lines if "error" in line.lower()), lines[-1])
    return f" Its log says: {quoted[:_LONGEST_QUOTE]}"
