"""A model on a UM-Bridge server, which speaks JSON over HTTP: version 1.0 of that protocol."""

import hashlib
import json
import urllib.request
from typing import Annotated, Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

import numpy as np
from pydantic import Field

from sutura.errors import InputError, RunFailed, require_known
from sutura.io.toml import Schema
from sutura.model import Model, declare
from sutura.outputs import Solution
from sutura.parameters import Parameter, Values

_TIMEOUT = 30  # Seconds, for all but a run itself
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class RemoteSpec(Schema):
    """`[umbridge]`.

    Attributes:
        name: Of the model. It may be left out if the server has only one.
        inputs: A name for each number that the model takes, in order.
        outputs: A name for each vector that it returns, or else for each number.
        config: Passed on with every run.
        version: Any text. Change it when the server's model changes, so that no run is reused.
    """

    url: Annotated[str, Field(pattern=r"^https?://")]
    name: str | None = None
    inputs: Annotated[list[str], Field(min_length=1)]
    outputs: Annotated[list[str], Field(min_length=1)]
    config: dict[str, Any] = {}
    version: str = ""


class Remote(Model):
    """A model that a UM-Bridge server evaluates. The keywords are those of `[umbridge]`."""

    def __init__(self, **settings: Any) -> None:
        self._spec = spec = RemoteSpec.of(settings)
        for key, names in (("inputs", spec.inputs), ("outputs", spec.outputs)):
            if len(set(names)) < len(names):
                raise InputError(f"{key} has a name twice. Give each its own.")
        try:
            served = self._ask("Info", None)["models"]
            if spec.name is None and len(served) != 1:
                raise InputError(f"give the model's name. The server has: {', '.join(served)}.")
            self._request = {"name": spec.name or served[0], "config": spec.config}
            require_known("model on the server,", [str(self._request["name"])], served)
            self._input_sizes = self._ask("InputSizes", self._request)["inputSizes"]
            output_sizes = self._ask("OutputSizes", self._request)["outputSizes"]
        except RunFailed as failure:
            raise InputError(str(failure)) from None
        except (KeyError, TypeError):
            raise InputError(f"{spec.url} does not answer as a UM-Bridge server does.") from None

        if len(spec.inputs) != sum(self._input_sizes):
            raise InputError(
                f"the model takes {sum(self._input_sizes)} numbers. Name each once, in inputs."
            )
        if len(spec.outputs) not in (len(output_sizes), sum(output_sizes)):
            raise InputError(
                f"the model returns vectors of the lengths {output_sizes}. In outputs, name each "
                "vector, or each number."
            )
        self.name = f"served {self._request['name']}"
        self.version = hashlib.sha256(spec.model_dump_json().encode()).hexdigest()[:16]
        self.parameters = declare(*(Parameter(name, required=True) for name in spec.inputs))
        super().__init__()

    def solve(self, values: Values) -> Solution:
        numbers = [values[name] for name in self._spec.inputs]
        vectors = np.split(numbers, np.cumsum(self._input_sizes)[:-1])
        request = self._request | {"input": [vector.tolist() for vector in vectors]}
        returned = self._ask("Evaluate", request, timeout=None)["output"]
        if len(returned) != len(self._spec.outputs):
            returned = [[number] for vector in returned for number in vector]
        outputs = [vector[0] if len(vector) == 1 else vector for vector in returned]
        return Solution(dict(zip(self._spec.outputs, outputs, strict=True)))

    def _ask(self, question: str, given: Any, timeout: float | None = _TIMEOUT) -> Any:
        url = self._spec.url.rstrip("/")
        body = None if given is None else json.dumps(given).encode()
        request = urllib.request.Request(
            f"{url}/{question}", body, {"Content-Type": "application/json"}
        )
        # A proxy could not reach this machine's loopback.
        proxies: dict[str, str] | None = {} if urlsplit(url).hostname in _LOOPBACK else None
        opener = urllib.request.build_opener(urllib.request.ProxyHandler(proxies))
        try:
            with opener.open(request, timeout=timeout) as response:
                return json.load(response)
        except HTTPError as error:
            raise RunFailed(f"the server at {url} refused: {_reason_in(error)}") from None
        except (OSError, ValueError) as error:
            reason = getattr(error, "reason", error)
            raise RunFailed(f"no UM-Bridge server answered at {url}: {reason}.") from None


def _reason_in(error: HTTPError) -> str:
    try:
        return str(json.load(error)["error"]["message"])
    except (ValueError, KeyError, TypeError):
        return f"{error.code} {error.reason}."
