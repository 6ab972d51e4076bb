"""What the benchmarks of speed and of faults share: workloads, further operators, and the operator's writes."""

import contextlib
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus

from twiceshy.api.base import API_VERSION, Json
from twiceshy.sandbox.client import Client
from twiceshy.sandbox.processes import LOOPBACK, Server, answers, free_port
from twiceshy.sandbox.stack import Stack

SMALLER_POOL = {
    "name": "smaller-pool",
    "type": "ConfigPatch",
    "configPatch": {"configMap": "web", "set": {"POOL": "10"}},
}


def namespace(stack: Stack, name: str) -> Client:
    Client(stack.plane, "").create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    return Client(stack.plane, name)


def config_map(name: str) -> Json:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"POOL": "40"}}


def deployment(name: str, reads: str) -> Json:
    labels, source = {"app": name, "tier": "web"}, {"configMapRef": {"name": reads}}
    app = {"name": "app", "image": "web:1", "command": ["sleep", "86400"], "envFrom": [source]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [app]}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "labels": labels}, "spec": spec}


def resource(kind: str, name: str, **spec: object) -> Json:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def incident(name: str, on: str) -> Json:
    return resource("Incident", name, summary="Requests are failing", target={"kind": "Deployment", "name": on})


@contextlib.contextmanager
def another_operator(
    stack: Stack, name: str, variables: Mapping[str, str] | None = None, /, **settings: object
) -> Iterator[Server]:
    """`settings` are those that start with TWICESHY_, and `variables` any others."""
    settings = {"LISTEN": f"{LOOPBACK}:{free_port()}", **settings}
    env = {f"TWICESHY_{key}": str(value) for key, value in settings.items()}
    server = stack.site.start(
        name,
        [sys.executable, "-m", "twiceshy", "run"],
        lambda: answers(f"http://{settings['LISTEN']}/readyz"),
        env={**stack.site.servers["operator"].env, **env, **(variables or {})},
    )
    try:
        server.wait()
        yield server
    finally:
        server.stop()


@dataclass(frozen=True)
class Write:
    at: datetime
    verb: str
    resource: str
    subresource: str
    namespace: str
    name: str
    dry_run: bool
    stored: bool
    body: object
    # The sender died before the answer. The audit log then says 504, whether or not the write was stored.
    in_doubt: bool = False


def writes(stack: Stack, offset: int = 0) -> list[Write]:
    """All that any operator asked the API server to write, from its audit log. `offset` is a size that this had."""
    with stack.plane.audit_log.open() as log:
        log.seek(offset)
        return parse(log)


def parse(lines: Iterable[str]) -> list[Write]:
    entries = [json.loads(line) for line in lines if line.startswith('{"kind":"Event"') and line.endswith("\n")]
    return [
        Write(
            at=datetime.fromisoformat(entry["requestReceivedTimestamp"]),
            verb=entry["verb"],
            resource=entry["objectRef"]["resource"],
            subresource=entry["objectRef"].get("subresource", ""),
            namespace=entry["objectRef"].get("namespace", ""),
            name=entry["objectRef"].get("name", ""),
            dry_run="dryRun=All" in entry["requestURI"],
            stored=entry["responseStatus"]["code"] < 300,
            body=entry.get("requestObject"),
            in_doubt=entry["responseStatus"]["code"] == HTTPStatus.GATEWAY_TIMEOUT and "requestObject" in entry,
        )
        for entry in entries
    ]
