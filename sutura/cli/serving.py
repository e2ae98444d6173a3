"""`sutura serve`: a model or a surrogate for UM-Bridge clients, by version 1.0 of that protocol."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from aiohttp import web

from sutura.cli.arguments import parse_settings
from sutura.cli.solving import load_case
from sutura.errors import InputError, explain, require_known
from sutura.io.loopback import answer_until_stopped, is_from_this_machine, listen
from sutura.model import Model, Result
from sutura.study.folder import open_study
from sutura.surrogates.model import Surrogate

_NAME = "forward"  # As most of UM-Bridge's own models are called
_SUPPORT = {"Evaluate": True, "Gradient": False, "ApplyJacobian": False, "ApplyHessian": False}


class _Refusal(Exception):
    """An error, with the protocol's name for its `kind`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Served:
    """A model that takes one vector of numbers, and returns a vector for each output."""

    def __init__(self, model: Model, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self._model = model
        self.inputs = inputs or _usual_inputs(model)
        for name in self.inputs:
            if model.parameter(name).choices or model.parameter(name).text:
                raise InputError(
                    f"{name} is a word, and UM-Bridge's inputs are numbers. Use --set."
                )
        self._examples: dict[str, Result] = {}
        for name in self.inputs:
            if model.parameter(name).required and name not in model.fixed:
                raise InputError(
                    f"one first run shows how long the outputs are. Give it a typical {name}, as "
                    f"in --set {name}=1."
                )
        example = self._example({})
        small = [name for name, output in example.outputs.items() if not output.spatial]
        self.outputs = outputs or small or list(example)
        require_known("output", self.outputs, example.outputs)

    def answer(self, question: str, request: dict[str, Any]) -> dict[str, Any]:
        if request.get("name") != _NAME:
            raise _Refusal("ModelNotFound", f"the only model here is called {_NAME}.")
        config = request.get("config") or {}
        match question:
            case "ModelInfo":
                return {"support": _SUPPORT}
            case "InputSizes":
                return {"inputSizes": [len(self.inputs)]}
            case "OutputSizes":
                return {"outputSizes": self._sizes(self._example(config))}
            case "Evaluate":
                return {"output": self._evaluate(request.get("input"), config)}
        raise _Refusal("UnsupportedFeature", f"this model has no {question}.")

    def _evaluate(self, vectors: Any, config: dict[str, Any]) -> list[list[float]]:
        is_one_vector = (
            isinstance(vectors, list) and len(vectors) == 1 and isinstance(vectors[0], list)
        )
        if not is_one_vector or len(vectors[0]) != len(self.inputs):
            raise InputError(f"the input is one vector, of {', '.join(self.inputs)}.")
        if twice := config.keys() & set(self.inputs):
            raise InputError(f"{', '.join(twice)} is an input, so config cannot set it too.")
        result = self._run(dict(zip(self.inputs, vectors[0], strict=True)), config)
        if self._sizes(result) != self._sizes(self._example(config)):
            raise _Refusal("InvalidOutput", "an output's length changes with the inputs.")
        return [np.ravel(result[name]).tolist() for name in self.outputs]

    def _sizes(self, result: Result) -> list[int]:
        return [np.size(result[name]) for name in self.outputs]

    def _example(self, config: dict[str, Any]) -> Result:
        """A run at the defaults, which shows how long each output is."""
        key = json.dumps(config, sort_keys=True)
        if key not in self._examples:
            self._examples[key] = self._run({}, config)
        return self._examples[key]

    def _run(self, inputs: dict[str, Any], config: dict[str, Any]) -> Result:
        """A client may set numbers and choices. Other text could name one of the user's files."""
        for name, value in (config | inputs).items():
            parameter = self._model.parameter(name)
            is_option = value in (
                *parameter.choices,
                *getattr(self._model, "choices", {}).get(name, ()),
            )
            if not (is_option or isinstance(value, int | float)):
                raise InputError(f"{name} can be set only to a number, or to one of its choices.")
        return self._model(**(config | inputs))


def _usual_inputs(model: Model) -> list[str]:
    if isinstance(model, Surrogate):
        return list(model.ranges)
    raise InputError(
        "say which parameters a client gives, in order, as in --inputs load,length. "
        "`sutura models NAME` lists them."
    )


def _error_response(kind: str, message: str) -> web.Response:
    status = 500 if kind == "InvalidOutput" else 400
    return web.json_response({"error": {"type": kind, "message": message}}, status=status)


def application(served: Served) -> web.Application:
    one_at_a_time = ThreadPoolExecutor(1)

    async def respond(request: web.Request) -> web.Response:
        # A page in a browser always says where it is from, and no UM-Bridge client does.
        if not is_from_this_machine(request) or "Origin" in request.headers:
            raise web.HTTPForbidden()
        question = request.match_info["question"]
        if question == "Info":
            return web.json_response({"protocolVersion": 1.0, "models": [_NAME]})
        try:
            given = dict(await request.json())
            loop = asyncio.get_running_loop()
            return web.json_response(
                await loop.run_in_executor(one_at_a_time, served.answer, question, given)
            )
        except _Refusal as refusal:
            return _error_response(refusal.kind, str(refusal))
        except (ValueError, TypeError) as error:  # InputError is one.
            return _error_response("InvalidInput", str(error))
        except Exception as error:
            return _error_response("InvalidOutput", explain(error))

    app = web.Application()
    app.router.add_route("*", "/{question}", respond)
    return app


def serve(source: str, settings: list[str], inputs: str, outputs: str, port: int) -> None:
    """Print the address, and then the order of the numbers, and answer until interrupted."""
    model: Model
    if Path(source).is_dir():
        model = open_study(source).surrogate
    else:
        model, _ = load_case(source, settings)
    model.fix(parse_settings(model, settings))
    listener, address = listen(port)
    served = Served(model, inputs.replace(",", " ").split(), outputs.replace(",", " ").split())

    def announce() -> None:
        print(address)
        print(f"The model {_NAME} takes {', '.join(served.inputs)}.")
        print(f"It returns {', '.join(served.outputs)}.", flush=True)

    answer_until_stopped(application(served), listener, on_start=announce)
