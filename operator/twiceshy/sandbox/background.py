"""Keep a sandbox running in the background, for `sandbox up` and `sandbox down`."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import filelock
import platformdirs
import psutil

from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.install import Say, install
from twiceshy.sandbox.interrupts import exit_on_signals
from twiceshy.sandbox.stack import Stack, running_stack

_READY = "ready"
# The sandbox's operator uses the sandbox's servers, whatever these say.
_OWN = re.compile(r"TWICESHY_(KUBECONFIG|LISTEN|PROMETHEUS_|HINDSIGHT_|ALERT_(URL|TOKEN)|SANDBOX_)")


def state_folder() -> Path:
    return platformdirs.user_state_path("twiceshy", ensure_exists=True)


def environment_file() -> Path:
    return state_folder() / "sandbox.env"


def up(say: Say) -> None:
    if _keeper():
        say("The sandbox is already up")
        return
    install(say)  # here, where its progress bars have a terminal
    with (state_folder() / "sandbox.log").open("w") as log:
        keeper = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
    assert keeper.stdout
    try:
        for line in keeper.stdout:
            if line.strip() == _READY:
                return
            say(line.rstrip())
        raise SandboxError(f"the sandbox did not start: {Path(log.name).read_text().strip()}")
    except BaseException:
        keeper.terminate()
        keeper.wait(60)
        raise


def down() -> bool:
    """Stop the sandbox. False if none was running."""
    keeper = _keeper()
    if keeper is None:
        return False
    keeper.terminate()
    # The lock goes when the keeper has stopped its servers, whether or not anyone collects its exit status.
    try:
        with filelock.FileLock(state_folder() / "sandbox.lock", timeout=60):
            return True
    except filelock.Timeout as error:
        raise SandboxError(f"the sandbox (process {keeper.pid}) did not stop within 60s") from error


def _keeper() -> psutil.Process | None:
    with contextlib.suppress(FileNotFoundError, psutil.NoSuchProcess):
        pid, started = json.loads((state_folder() / "sandbox.pid").read_text())
        process = psutil.Process(pid)
        # The start time tells our process from a later one with its pid.
        if abs(process.create_time() - started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _environment(stack: Stack) -> str:
    tools = stack.site.private("bin")
    (tools / "kubectl").symlink_to(stack.site.programs.bin / "kubectl")
    variables = {
        "KUBECONFIG": stack.plane.kubeconfig,
        "TWICESHY_ALERT_URL": f"{stack.operator_url}/alerts",
        "TWICESHY_ALERT_TOKEN": stack.alert_token,
        "TWICESHY_PROMETHEUS_URL": stack.prometheus_url,
        "TWICESHY_HINDSIGHT_URL": stack.hindsight_url,
        "TWICESHY_SANDBOX_LOGS": stack.site.folder / "logs",
    }
    lines = [f"export {name}={shlex.quote(str(value))}" for name, value in variables.items()]
    return "\n".join([*lines, f'export PATH={shlex.quote(str(tools))}:"$PATH"', ""])


def _settings() -> dict[str, str]:
    """Those in the caller's environment, which may still hold an earlier sandbox's addresses."""
    return {name: value for name, value in os.environ.items() if name.startswith("TWICESHY_") and not _OWN.match(name)}


def _keep() -> None:
    exit_on_signals()
    pid_file = state_folder() / "sandbox.pid"
    with filelock.FileLock(state_folder() / "sandbox.lock", blocking=False):
        pid_file.write_text(json.dumps([os.getpid(), psutil.Process().create_time()]))
        try:
            with running_stack(lambda line: print(line, flush=True), (), **_settings()) as stack:
                environment_file().write_text(_environment(stack))
                print(_READY, flush=True)
                while True:
                    signal.pause()
        finally:
            environment_file().unlink(missing_ok=True)
            pid_file.unlink()


if __name__ == "__main__":
    try:
        _keep()
    except SandboxError as failure:
        sys.exit(str(failure))
    except filelock.Timeout:
        sys.exit("another one is starting")
