import subprocess

import pytest


@pytest.fixture
def planner(tmp_path):
    """Start `sutura plan` in the test's folder, and get its address."""
    servers = []

    def planner(*arguments, cwd=tmp_path):
        line = ["sutura", "plan", *arguments, "--no-browser"]
        servers.append(subprocess.Popen(line, stdout=subprocess.PIPE, text=True, cwd=cwd))
        return servers[-1].stdout.readline().strip()

    yield planner
    for server in servers:
        server.terminate()
        assert server.wait(timeout=20) == 0
