"""The cluster that was named, through kubectl and Helm."""

import json
import subprocess
from pathlib import Path

from tools.programs import helm, kubectl
from twiceshy.api.base import Json
from twiceshy.sandbox.failure import SandboxError

SHOP = "shop"
SYSTEM = "twiceshy-system"


class Target:
    def __init__(self, context: str) -> None:
        self._kubectl = [str(kubectl()), f"--context={context}"]
        self._helm = [str(helm()), f"--kube-context={context}", f"--namespace={SYSTEM}"]

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        return _run([*self._kubectl, *args], stdin)

    def helm(self, *args: str | Path) -> str:
        return _run([*self._helm, *args], "")

    def get(self, kind: str, name: str, namespace: str = SHOP) -> Json:
        found: Json = json.loads(self.kubectl("get", "-n", namespace, kind, name, "-o", "json"))
        return found


def _run(argv: list[str | Path], stdin: str) -> str:
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, timeout=900)
    if done.returncode:
        raise SandboxError(f"{' '.join(map(str, argv))}: {done.stderr.strip()}")
    return done.stdout


class RemoteFlow:
    """The load pod's flow. A new rate goes out with the next question."""

    def __init__(self, target: Target, per_second: float, new_customers_per_second: float) -> None:
        self._target, self._per_second = target, per_second
        self.new_customers_per_second = new_customers_per_second

    def failing(self, seconds: float) -> float:
        query = f"rate={self._per_second}&customers={self.new_customers_per_second}&seconds={seconds}"
        return float(self._target.kubectl("get", "--raw", f"/api/v1/namespaces/{SHOP}/pods/load:8080/proxy/?{query}"))
