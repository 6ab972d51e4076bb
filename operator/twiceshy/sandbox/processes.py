"""Start servers so that none outlives us."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import requests
import tenacity

from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.reaper import kill_tree

LOOPBACK = "127.0.0.1"
_handed_out: set[int] = set()


def free_port() -> int:
    """A port below the ephemeral range, so that no outgoing connection takes it before its server starts."""
    for port in random.SystemRandom().sample(range(20000, 32000), 200):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            if port not in _handed_out:
                _handed_out.add(port)
                return port
    raise SandboxError("no free loopback port between 20000 and 32000")


def clean_environment() -> dict[str, str]:
    """Only what programs need, so that the user's proxies, ETCD_*, PG* and TWICESHY_* steer no server."""
    kept = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "PYTHONPATH")
    return {name: os.environ[name] for name in kept if name in os.environ}


def answers(url: str, **options: Any) -> bool:
    with requests.Session() as session:
        session.trust_env = False
        try:
            return session.get(url, timeout=2, **options).ok
        except requests.RequestException:
            return False


class Reaper:
    """A helper process that kills what it was told of when we end."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "twiceshy.sandbox.reaper"], stdin=subprocess.PIPE, start_new_session=True
        )

    def watch(self, pid: int) -> None:
        assert self._process.stdin
        os.write(self._process.stdin.fileno(), f"{pid}\n".encode())

    def close(self) -> None:
        self._process.communicate(timeout=30)


@dataclass
class Server:
    name: str
    argv: Sequence[str | Path]
    folder: Path
    reaper: Reaper
    ready: Callable[[], bool]
    env: Mapping[str, str] = field(default_factory=dict)
    run_as: Mapping[str, Any] = field(default_factory=dict)
    # Sent first, to a server that has something of its own to clean up.
    stop_signal: signal.Signals | None = None
    _process: subprocess.Popen[bytes] | None = None

    @property
    def log(self) -> Path:
        return self.folder / "logs" / f"{self.name}.log"

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def start(self) -> "Server":
        self.log.parent.mkdir(mode=0o700, exist_ok=True)
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self.argv,
                cwd=self.folder,
                env={**clean_environment(), **self.env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.run_as,
            )
        self.reaper.watch(self._process.pid)
        return self

    def wait(self, seconds: float = 180) -> None:
        for attempt in tenacity.Retrying(
            stop=tenacity.stop_after_delay(seconds),
            wait=tenacity.wait_fixed(0.1),
            retry=tenacity.retry_if_exception_type(TimeoutError),
            retry_error_callback=lambda _: self._fail(f"was not ready after {seconds:g}s"),
        ):
            with attempt:
                if self._process is None or self._process.poll() is not None:
                    self._fail("exited")
                if not self.ready():
                    raise TimeoutError

    def send(self, number: signal.Signals) -> None:
        assert self._process
        self._process.send_signal(number)

    def stop_gently(self) -> int:
        """As Kubernetes stops a pod. Gives its exit code."""
        assert self._process
        self._process.terminate()
        return self._process.wait(30)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        if self.stop_signal:
            process.send_signal(self.stop_signal)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
        if process.poll() is None:
            kill_tree(psutil.Process(process.pid))
            process.wait(30)

    def _fail(self, what: str) -> None:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
        raise SandboxError(f"{self.name} {what}. The end of its log:\n{tail}")
