"""Read a kubeconfig as kubectl does, where the client library would not."""

import asyncio
import base64
import contextlib
import json
import os
import sys
from datetime import datetime
from pathlib import Path

import yaml
from kubernetes.aio import client
from kubernetes.aio.config import kube_config

from twiceshy.api.base import Json

DEFAULT = "~/.kube/config"
_PLUGIN_SECONDS = 30
# A person may have to log in through a browser.
_ATTENDED_PLUGIN_SECONDS = 300
_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


def exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 - pathlib raises where there is no home


def _anchored(entry: Json, folder: Path) -> Json:
    """Paths are relative to the file that names them. A bare command is looked up on PATH."""
    found: Json = {key: str(folder / value) if key in _FILES else value for key, value in entry.items() if value}
    if os.sep in found.get("exec", {}).get("command", ""):
        found["exec"]["command"] = str(folder / found["exec"]["command"])
    return found


class Choice:
    """One context. Of several files, the first that sets a current context wins; the library takes the last."""

    def __init__(self, paths: str, context: str | None) -> None:
        files = [Path(each).expanduser().absolute() for each in paths.split(os.pathsep) if each and exists(each)]
        if not files:
            raise ValueError("there is no such file")
        self._configs = [(path.parent, yaml.safe_load(path.read_bytes()) or {}) for path in files]
        if not all(isinstance(config, dict) for _, config in self._configs):
            raise ValueError("it is not a kubeconfig")
        current = (config.get("current-context") for _, config in self._configs)
        self.name: str = context or next(filter(None, current), "")
        if not self.name:
            raise ValueError("it has no current context")
        self.context = self._entry("context", self.name)
        self.cluster = self._entry("cluster", self.context.get("cluster"))
        self.user = self._entry("user", self.context["user"]) if "user" in self.context else {}
        # Of the plugin's credential, if it says.
        self.expires_at: datetime | None = None

    def _entry(self, kind: str, name: object) -> Json:
        for folder, config in self._configs:
            for each in config.get(f"{kind}s") or []:
                if each.get("name") == name:
                    return _anchored(each.get(kind) or {}, folder)
        raise ValueError(f"it has no {kind} {name!r}")

    async def log_in(self, loaded: client.Configuration) -> None:
        if self.cluster.get("proxy-url", "").startswith("socks"):
            raise ValueError("twiceshy cannot use a SOCKS proxy-url; use an HTTP proxy, or `kubectl proxy`")
        user = {key: value for key, value in self.user.items() if key != "exec"}
        if "exec" in self.user:
            user |= await self._ask_plugin(self.user["exec"])
        alone = {
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": self.cluster}],
            "users": [{"name": "it", "user": user}],
        }
        async with asyncio.timeout(_PLUGIN_SECONDS):  # an auth-provider may ask its issuer
            await kube_config.load_kube_config_from_dict(alone, "it", loaded)

    async def _ask_plugin(self, plugin: Json) -> dict[str, str]:
        """The library would hide its prompts, and go on anonymously if it failed."""
        attended = sys.stdin.isatty() and plugin.get("interactiveMode") != "Never"
        spec: Json = {"interactive": attended}
        if plugin.get("provideClusterInfo"):
            spec["cluster"] = self._cluster_info()
        info = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
        env = {each["name"]: each["value"] for each in plugin.get("env") or []}
        process = await asyncio.create_subprocess_exec(
            plugin["command"],
            *plugin.get("args") or [],
            env={**os.environ, **env, "KUBERNETES_EXEC_INFO": json.dumps(info)},
            stdin=None if attended else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            async with asyncio.timeout(_ATTENDED_PLUGIN_SECONDS if attended else _PLUGIN_SECONDS):
                said, _ = await process.communicate()
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            raise ValueError(f"its plugin {plugin['command']} exited with {process.returncode}; log in again")
        status = json.loads(said).get("status") or {}
        if expiry := status.get("expirationTimestamp"):
            self.expires_at = datetime.fromisoformat(expiry)
        pems = {"client-certificate-data": "clientCertificateData", "client-key-data": "clientKeyData"}
        found = {
            key: base64.b64encode(status[name].encode()).decode() for key, name in pems.items() if status.get(name)
        }
        found |= {"token": status["token"]} if status.get("token") else {}
        if not found:
            raise ValueError(f"its plugin {plugin['command']} gave neither a token nor a certificate")
        return found

    def _cluster_info(self) -> Json:
        info = {key: value for key, value in self.cluster.items() if key not in ("certificate-authority", "extensions")}
        if authority := self.cluster.get("certificate-authority"):
            info["certificate-authority-data"] = base64.b64encode(Path(authority).read_bytes()).decode()
        for each in self.cluster.get("extensions", []):
            if each["name"] == "client.authentication.k8s.io/exec":
                info["config"] = each["extension"]
        return info
