"""Our client and server, each with the reference one."""

import socket
import subprocess
import sys

import pytest
import requests
import umbridge

import sutura
from sutura import InputError

pytestmark = pytest.mark.slow

REFERENCE_SERVER = """
import functools, sys, umbridge
from aiohttp import web

class Beam(umbridge.Model):
    def get_input_sizes(self, config): return [1, 1]
    def get_output_sizes(self, config): return [1, 2]
    def supports_evaluate(self): return True
    def __call__(self, vectors, config):
        (load,), (length,) = vectors
        return [[config["factor"] * load * length**3], [load, length]]

web.run_app = functools.partial(web.run_app, host="127.0.0.1")
umbridge.serve_models([Beam("beam")], int(sys.argv[1]))
"""


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(*line):
        servers.append(subprocess.Popen(line, stdout=subprocess.PIPE, text=True))
        return servers[-1].stdout.readline().strip()

    yield start
    for server in servers:
        server.terminate()
        server.wait(timeout=20)


def test_the_reference_client_evaluates_our_model_and_our_surrogate(start, beam):
    beam(sampling={"runs": 30}, surrogate={"outputs": ["tip"]})
    url = start(
        "sutura",
        "serve",
        "beam.py:deflection",
        "--inputs",
        "load",
        "--set",
        "load=1",
        "--port",
        "0",
    )
    assert umbridge.supported_models(url) == ["forward"]
    model = umbridge.HTTPModel(url, "forward")
    assert (model.get_input_sizes(), model.get_output_sizes()) == ([1], [1, 30])
    assert model([[3.0]], {"length": 1})[0] == [1]
    with pytest.raises(Exception, match="one vector, of load"):
        model([[1.0, 2.0]])
    from_a_page = requests.get(f"{url}/Info", headers={"Origin": "http://127.0.0.1:1"}, timeout=9)
    assert from_a_page.status_code == 403

    surrogate = umbridge.HTTPModel(start("sutura", "serve", "out", "--port", "0"), "forward")
    assert surrogate([[1.5, 2.0]]) == [[pytest.approx(4, rel=0.01)]]


def test_a_study_runs_on_the_reference_server(start, write):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    served = {
        "url": f"http://127.0.0.1:{port}",
        "inputs": ["load", "length"],
        "outputs": ["tip", "both"],
        "config": {"factor": 2},
    }
    start(sys.executable, "-u", write("server.py", REFERENCE_SERVER), str(port))
    inputs = {name: {"uniform": [1, 2]} for name in served["inputs"]}
    study = {"umbridge": served, "inputs": inputs, "sampling": {"runs": 6}}
    runs = sutura.run_study(study, "out", progress=False, workers=1).runs
    assert list(runs.tip) == pytest.approx(list(2 * runs.load * runs.length**3))
    with pytest.raises(InputError, match="takes 2 numbers"):
        sutura.model({"umbridge": served | {"inputs": ["load"]}})
    with pytest.raises(InputError, match="inputs has a name twice"):
        sutura.model({"umbridge": served | {"inputs": ["load", "load", "length"]}})
