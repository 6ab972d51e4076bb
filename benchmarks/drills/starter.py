"""The policy that `twiceshy init` writes."""

import json
import subprocess
import sys
from pathlib import Path

from twiceshy.api.base import Json


def starter_policy(kubeconfig: Path, namespace: str, deployment: str) -> Json:
    """Its spec, in mode Remediate."""
    argv = [sys.executable, "-m", "twiceshy", "init", f"deploy/{deployment}", "-o", "json", "-n", namespace]
    written = subprocess.run(argv, env={"KUBECONFIG": str(kubeconfig)}, capture_output=True, check=True, timeout=120)
    return {**json.loads(written.stdout)["spec"], "mode": "Remediate"}
