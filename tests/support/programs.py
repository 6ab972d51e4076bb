"""Further servers beside the sandbox, each for one test."""

import contextlib
import signal
import subprocess
import sys

import yaml

from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK, answers, clean_environment, free_port

TWICESHY = [sys.executable, "-m", "twiceshy"]


@contextlib.contextmanager
def operator(stack, kubeconfig=None, tree=None, **settings):
    """Yields its URL. Unless a kubeconfig is given, it has the shipped rights. `tree` holds other code to run."""
    address = f"{LOOPBACK}:{free_port()}"
    env = {**stack.site.servers["operator"].env, **({"KUBECONFIG": str(kubeconfig)} if kubeconfig else {})}
    env |= {
        f"TWICESHY_{name}": str(value)
        for name, value in ({"LISTEN": address, "LEADER_ELECT": "false"} | settings).items()
    }
    env |= {"PYTHONPATH": str(tree / "operator")} if tree else {}
    with subprocess.Popen([*TWICESHY, "run"], env=clean_environment() | env) as process:
        try:
            until(lambda: answers(f"http://{address}/readyz"), "the operator to be ready")
            yield f"http://{address}"
            process.send_signal(signal.SIGTERM)
            assert process.wait(30) == 0
        finally:
            process.kill()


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
