"""The whole sandbox: the servers, the node, and the operator under its shipped service account."""

import contextlib
import secrets
import signal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from twiceshy.api.base import Json
from twiceshy.sandbox.control_plane import SERVICES, ControlPlane
from twiceshy.sandbox.hindsight import start_hindsight
from twiceshy.sandbox.install import Say, install
from twiceshy.sandbox.monitoring import start_prometheus
from twiceshy.sandbox.postgres import start_postgres
from twiceshy.sandbox.processes import LOOPBACK, answers, free_port
from twiceshy.sandbox.site import Site

_HERE = Path(__file__).parent
# A wheel carries crds/ and manifests/ inside the package; a checkout has them at its root.
SHIPPED = _HERE / "shipped" if (_HERE / "shipped").is_dir() else _HERE.parents[2]


@dataclass(frozen=True)
class Stack:
    site: Site
    plane: ControlPlane
    prometheus_url: str
    hindsight_url: str
    operator_url: str
    alert_token: str


@contextlib.contextmanager
def running_stack(
    say: Say, scrape_jobs: Sequence[Json] = (), *, service_range: str = SERVICES, **variables: str
) -> Iterator[Stack]:
    """The variables are further settings of the operator."""
    with Site(install(say)) as site:
        say("Starting Postgres and Hindsight")
        hindsight_url = start_hindsight(site, start_postgres(site, "hindsight-postgres"))
        say("Starting etcd and the Kubernetes control plane")
        plane = ControlPlane(site)
        plane.start(service_range)
        say("Starting Prometheus and the stand-in node")
        prometheus_url = start_prometheus(site, plane, scrape_jobs)
        _start_node(site, plane)
        say("Installing twiceshy and starting the operator")
        _install_twiceshy(plane)
        token = secrets.token_urlsafe()
        servers = {"TWICESHY_PROMETHEUS_URL": prometheus_url, "TWICESHY_HINDSIGHT_URL": hindsight_url}
        operator_url = _start_operator(site, plane, {**servers, "TWICESHY_ALERT_TOKEN": token, **variables})
        for server in site.servers.values():
            server.wait()
        plane.kubectl("wait", "--for=create", "serviceaccount/default", "--timeout=90s")
        yield Stack(site, plane, prometheus_url, hindsight_url, operator_url, token)


def _start_node(site: Site, plane: ControlPlane) -> None:
    port = free_port()
    arguments = (plane.kubeconfig, site.private("pods"), str(port), plane.server_pem, plane.ca_file)
    site.start(
        "node",
        [sys.executable, "-m", "twiceshy.sandbox.node.agent", *arguments],
        lambda: answers(f"https://{LOOPBACK}:{port}/healthz", verify=str(plane.ca_file), cert=str(plane.admin_pem)),
        stop_signal=signal.SIGTERM,
    )


def _install_twiceshy(plane: ControlPlane) -> None:
    plane.kubectl("apply", "-f", SHIPPED / "crds")
    plane.kubectl("wait", "--for=condition=Established", "-f", SHIPPED / "crds")
    optional = ("approver-stamp", "gitops-reader", "surroundings-reader", "surroundings-writer")
    parts = ("namespace.yaml", "rbac", "admission.yaml", *(f"optional/{each}.yaml" for each in optional))
    plane.kubectl("apply", *(f"--filename={SHIPPED / 'manifests' / part}" for part in parts))


def _start_operator(site: Site, plane: ControlPlane, variables: dict[str, str]) -> str:
    token = plane.kubectl("create", "token", "twiceshy", "--namespace=twiceshy-system", "--duration=8760h").strip()
    address = f"{LOOPBACK}:{free_port()}"
    env = {
        "KUBECONFIG": str(plane.write_kubeconfig("operator", {"token": token})),
        "TWICESHY_LISTEN": address,
        **variables,
    }
    argv = [sys.executable, "-m", "twiceshy", "run"]
    site.start("operator", argv, lambda: answers(f"http://{address}/readyz"), env=env)
    return f"http://{address}"
