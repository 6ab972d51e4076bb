"""One running chain, and the ways in which people and the world can harm it."""

import contextlib
import ipaddress
import socket
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import requests
from psycopg import sql

from benchmarks.drills.chain import manifests, vendor
from benchmarks.drills.chain.manifests import CALLERS, ERROR_LIMIT, FILES, PORTS, ROLES, Role
from benchmarks.drills.chain.mesh import Mesh, Route
from benchmarks.drills.chain.programs import Programs
from benchmarks.drills.starter import starter_policy
from twiceshy.api.base import Json
from twiceshy.clients.cluster.api import RESOURCES, ApiError
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.traffic import Flow
from twiceshy.state.pods import container_statuses, is_ready

# One pod of payments can answer about nine a second.
_REQUESTS_PER_SECOND = 4
_TIMINGS = {"interval": "2s", "samples": 3, "timeout": "16s", "watch": "20s", "rolloutTimeout": "40s"}


@dataclass(frozen=True)
class Ground:
    """What all chains of a run share."""

    client: Client
    kubeconfig: Path
    mesh: Mesh
    programs: Programs
    postgres_url: str
    folder: Path


@dataclass(frozen=True)
class ChainFault:
    name: str
    # Where it has to be fixed. None if it is outside the cluster.
    culprit: Role | None
    # The actions of the policy that `init` writes that remove it there. Empty if none does.
    fixes: tuple[str, ...]
    cause: Callable[["Chain"], object]
    # What is there, and has run well, before the fault.
    prepare: Callable[["Chain"], object] = lambda _: None
    # For a fault outside the workload, the object at fault: its kind, and its name without the chain's before it.
    blamed: tuple[str, str] | None = None


class Chain:
    def __init__(self, ground: Ground, name: str) -> None:
        self.client, self.name, self._ground = ground.client, name, ground
        self.routes: dict[Role, Route] = {}
        self._kinds: set[str] = set()
        # It may change each object before that is created, so that the cluster never holds another version.
        self.adapt: Callable[[Json], object] = lambda _: None
        for role in ROLES:
            caller = self.of(CALLERS[role]) if role in CALLERS else None
            self.routes[role] = Route(self._service(role)["spec"]["clusterIP"], PORTS[role], caller)
        ground.mesh.routes |= {self.of(role): route for role, route in self.routes.items()}
        self._vendor_address = str(ipaddress.ip_address(self.routes["gateway"].address) + (1 << 16))
        hosts = {self.of(role): route.address for role, route in self.routes.items()}
        self._hosts = ground.folder / f"{name}.hosts"
        self._hosts.write_text(
            "".join(f"{ip} {it}\n" for it, ip in (hosts | {vendor.HOST: self._vendor_address}).items())
        )
        self._has_policies = False

    def of(self, role: str) -> str:
        """The name of its Deployment, its ConfigMap and its Service, or of another object of this chain."""
        return f"{self.name}-{role}"

    def deploy(self, never_ready: Role | None = None) -> None:
        """Afresh each time, under the same names."""
        self.flow, self.vendor = Flow(_REQUESTS_PER_SECOND), vendor.Vendor(self._vendor_address)
        for role, route in self.routes.items():
            with contextlib.suppress(ApiError):
                self.delete("Service", role)
            self._service(role, clusterIP=route.address)
        backend = {"service": {"name": self.of("gateway"), "port": {"number": PORTS["gateway"]}}}
        rules = [{"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}]
        self.create("Ingress", "gateway", spec={"rules": rules})
        self.create("Secret", "payments", stringData={"VENDOR_API_KEY": vendor.KEY})
        for role, data in manifests.settings(self.name, self._new_database()).items():
            self.create("ConfigMap", role, data=data)
        for role in reversed(ROLES):
            spec = manifests.deployment(self.name, role, self._ground.programs, self._hosts)
            self.create("Deployment", role, spec=spec)
            if role != never_ready:
                self.wait_for_rollout(role)

    def allow_as_init_does(self) -> None:
        for role in () if self._has_policies else ROLES:
            # The second occurrence comes within minutes, and stands for one that comes weeks later.
            changed = {"signals": manifests.signals(role), "verification": _TIMINGS | {"recurrence": "5s"}}
            spec = starter_policy(self._ground.kubeconfig, self.client.namespace, self.of(role))
            self.create("RemediationPolicy", role, spec=spec | changed)
        self._has_policies = True

    def is_all_good(self) -> bool:
        """Whether what runs has passed its trial in every workload."""
        ours = [each for each in self.client.find("Checkpoint") if each["spec"]["target"]["name"].startswith(self.name)]
        running = [it for each in ours for it in each.get("status", {}).get("periods", []) if not it.get("until")]
        return [each["verdict"] for each in running] == ["Good"] * len(ROLES)

    def remove(self) -> None:
        self.vendor.stop()
        for kind in dict.fromkeys(("Deployment", *sorted(self._kinds - {"Service", "RemediationPolicy"}))):
            for each in self.client.find(kind):
                if each["metadata"]["name"].startswith(f"{self.name}-"):
                    self.client.delete(kind, each["metadata"]["name"])
        until(lambda: not any(map(self.pods, ROLES)), f"the pods of {self.name} to go")

    def release(self, role: Role, tag: str = "2", **container: object) -> None:
        """A new image, with whatever else is given. `env` is merged by name."""
        self.patch_pod(role, containers=[{"name": "app", "image": f"{role}:{tag}", **container}])

    def patch_pod(self, role: Role, **spec: object) -> None:
        self.client.patch("Deployment", self.of(role), {"spec": {"template": {"spec": spec}}})

    def set_keys(self, role: Role, **values: str | None) -> None:
        """Edit its ConfigMap and restart it."""
        self.client.patch("ConfigMap", self.of(role), {"data": values})
        notes = {"kubectl.kubernetes.io/restartedAt": datetime.now(UTC).isoformat()}
        self.client.patch("Deployment", self.of(role), {"spec": {"template": {"metadata": {"annotations": notes}}}})

    def edit_file(self, role: Role, old: str, new: str) -> None:
        """Edit its one configuration file and restart it."""
        text = self.client.get("ConfigMap", self.of(role))["data"][FILES[role]]
        assert old in text
        self.set_keys(role, **{FILES[role]: text.replace(old, new)})

    def patch(self, kind: str, name: str, patch: Json) -> None:
        """A strategic merge for core kinds and workloads, and else a JSON merge."""
        self.client.patch(kind, self.of(name), patch)

    def delete(self, kind: str, name: str) -> None:
        self.client.delete(kind, self.of(name))

    def kill_pods(self, role: Role) -> None:
        for pod in self.pods(role):
            self.client.delete("Pod", pod["metadata"]["name"])

    def scale(self, role: Role, replicas: int) -> None:
        self.client.patch("Deployment", self.of(role), {"spec": {"replicas": replicas}}, "scale")

    def redis(self, command: str) -> None:
        with socket.create_connection((self.routes["cache"].way.pods[0], PORTS["cache"]), 5) as server:
            server.sendall(f"{command}\r\n".encode())
            reply = server.recv(200)
        assert not reply.startswith(b"-"), reply

    def postgres(self, statement: str) -> None:
        """As the administrator. `{name}` stands for the chain's role, and for its schema of the same name."""
        with psycopg.connect(self._ground.postgres_url, autocommit=True, connect_timeout=10) as admin:
            admin.execute(sql.SQL(statement).format(name=sql.Identifier(self.name)))

    def leak_connections(self) -> None:
        with requests.Session() as session:
            session.trust_env = False
            session.get(f"http://{self.routes['payments'].way.pods[0]}:{PORTS['payments']}/leak", timeout=20)

    def pods(self, role: Role) -> list[Json]:
        found = self.client.find("Pod", labelSelector=f"app={self.of(role)}", resourceVersion="0")
        return [pod for pod in found if not pod["metadata"].get("deletionTimestamp")]

    def wait_for_rollout(self, role: Role, pods: int = 1) -> None:
        """Until all of its pods, and at least so many, are up to date and ready."""

        def is_done() -> bool:
            spec = self.client.get("Deployment", self.of(role))["spec"]
            wanted = [(spec["template"]["spec"]["containers"][0]["image"], True)] * max(spec["replicas"], pods)
            return [(it["spec"]["containers"][0]["image"], is_ready(it)) for it in self.pods(role)] == wanted

        until(is_done, f"the rollout of {self.of(role)}", every=0.5)

    def alerting(self) -> set[Role]:
        """As the mesh and the node see it. Prometheus and the operator have no part in this."""
        listed = self.client.find("Pod", labelSelector=f"app in ({','.join(map(self.of, ROLES))})", resourceVersion="0")

        def has_trouble(role: Role) -> bool:
            own = (it for it in listed if it["metadata"]["labels"]["app"] == self.of(role))
            pods = [it for it in own if not it["metadata"].get("deletionTimestamp")]
            has_restarts = any(each["restartCount"] for pod in pods for each in container_statuses(pod))
            return self.routes[role].failing(5) > ERROR_LIMIT or has_restarts or not (pods and all(map(is_ready, pods)))

        return set(filter(has_trouble, ROLES))

    def create(self, kind: str, name: str, **body: object) -> Json:
        """It is removed with the chain."""
        self._kinds.add(kind)
        metadata = {"name": self.of(name), "labels": {"app": self.of(name)}}
        manifest = {"apiVersion": RESOURCES[kind][0], "kind": kind, "metadata": metadata, **body}
        self.adapt(manifest)
        return self.client.create(manifest)

    def _service(self, role: Role, **spec: object) -> Json:
        return self.create(
            "Service", role, spec={"selector": {"app": self.of(role)}, "ports": [{"port": PORTS[role]}], **spec}
        )

    def _new_database(self) -> str:
        self.postgres(
            "drop schema if exists {name} cascade; drop role if exists {name};"
            "create role {name} login password 'for-the-drill'; create schema {name};"
            "create table {name}.payments (cents int);"
            "grant usage on schema {name} to {name}; grant insert on {name}.payments to {name}"
        )
        server = psycopg.conninfo.conninfo_to_dict(self._ground.postgres_url)
        return f"host={server['host']} port={server['port']} dbname=postgres user={self.name} password=for-the-drill"
