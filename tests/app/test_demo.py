"""Each way of installing ends in a demo that works."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from tests.support.modes import thorough
from tests.support.repository import ROOT

pytestmark = pytest.mark.timeout(400)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """What a clone of the working tree would hold."""
    folder = tmp_path / "a checkout"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture
def install(tmp_path):
    """Installs shopsync alone into a new environment, which borrows the libraries that the tests run with.

    `test_quickstart` shows that the declared libraries are enough, so here it is only checked that they are declared.
    """
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")

    def install(requirement):
        run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-deps", requirement)
        (installed,) = metadata.distributions(path=[str(packages)])
        declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
        assert set(map(Requirement, installed.requires)) >= set(map(Requirement, declared))
        (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        return [venv / "bin/shopsync", "demo"]

    return install


def assert_demo_works(command, tmp_path):
    # The demo must ignore the settings of a real shop.
    variables = os.environ | {"SHOPSYNC_STORE_URL": "mysql://nobody@127.0.0.1:1/none", "NO_PROXY": "127.0.0.1"}
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True) as demo:
        try:
            tour = []
            for line in demo.stdout:
                tour.append(line.strip())
                if line.strip().endswith("/status"):
                    break
            arrivals = [line.partition(": ")[2] for line in tour if line.startswith("On the feed")]
            assert arrivals == [
                "#1 Espresso blend, price 9.90, stock 25",
                "#7 Hand grinder, price 49.00, stock 3",
                "#14 deleted",
                "#4 Mountain tea, price 6.90, stock 7",
                "#17 Oat biscuits, price 2.30, stock 40",
            ]
            assert 'Line 3 was rejected alone: Price: "ask" is not a number' in tour
            curls = [line for line in tour if line.startswith("curl")]
            page, apron, practitioners, status = (json.loads(run("sh", "-c", line, env=variables)) for line in curls)
            assert (len(page["items"]), len(apron["data"]["variations"]), list(status["destinations"])) == (
                2,
                2,
                ["blog"],
            )
            (problem,) = status["problems"]
            assert "is held: products: 4 of 11" in problem
            address, token = next(line for line in tour if "/admin#" in line).split("#token=")
            reason = problem.partition("is held: ")[2]
            assert reason in run("curl", "-H", f"Authorization: Bearer {token}", address, env=variables)
            assert practitioners["items"][0]["data"]["fields"].keys() == {"city", "session_formats"}
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


def test_quickstart(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")  # the demo imports only a part of what is installed
    assert_demo_works([checkout / "deploy/quickstart"], tmp_path)


def test_installed_from_a_wheel(checkout, install, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
    shutil.rmtree(checkout)
    assert_demo_works(install(next(tmp_path.glob("*.whl"))), tmp_path)


@thorough
def test_installed_from_a_git_url(checkout, install, tmp_path):
    identity = ("-c", "user.name=test", "-c", "user.email=test@shop.example")
    for step in (("init",), ("add", "."), (*identity, "commit", "-m", "Everything")):
        run("git", *step, cwd=checkout)
    command = install(f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert_demo_works(command, tmp_path)
