"""Further servers beside the sandbox, each for one test."""

import asyncio
import contextlib
import itertools
import subprocess
import sys

import requests
import yaml
from benchmarks import rig

from twiceshy.clients.prometheus.reader import QueryError
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK, free_port

_numbers = itertools.count(1)
TWICESHY = [sys.executable, "-m", "twiceshy"]


@contextlib.contextmanager
def operator(stack, kubeconfig=None, tree=None, **settings):
    """Yields its URL. Unless a kubeconfig is given, it has the shipped rights. `tree` holds other code to run."""
    variables = {"KUBECONFIG": kubeconfig, "PYTHONPATH": tree and tree / "operator"}
    given = {name: str(value) for name, value in variables.items() if value}
    with rig.another_operator(
        stack, f"further-{next(_numbers)}", given, **{"LEADER_ELECT": "false"} | settings
    ) as further:
        try:
            yield f"http://{further.env['TWICESHY_LISTEN']}"
            assert further.stop_gently() == 0
        finally:
            print(further.log.read_text())


@contextlib.contextmanager
def server(argv, folder, ready):
    with (folder / "log").open("w") as log, subprocess.Popen(argv, stdout=log, stderr=log) as process:
        try:
            until(ready, lambda: f"{argv[0]}, which said: {(folder / 'log').read_text()}")
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def prometheus(stack, folder, config, *flags):
    """Yields host:port."""
    folder.mkdir()
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"{LOOPBACK}:{free_port()}"
    own = (f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}", f"--web.listen-address={address}")
    argv = [stack.site.programs.bin / "prometheus", *own, *flags]
    with server(argv, folder, lambda: "ready to receive web requests" in (folder / "log").read_text()):
        yield address


def until_prometheus(ask, what):
    """On a busy machine a query can time out, which says nothing yet about what is waited for."""

    def look():
        try:
            return asyncio.run(ask())
        except QueryError as error:
            if not isinstance(error.__cause__, TimeoutError | requests.Timeout):
                raise
            return None

    return until(look, what)
