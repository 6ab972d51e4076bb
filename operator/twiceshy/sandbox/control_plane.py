"""etcd, the API server, the controller manager and the scheduler, with mutual TLS between them."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

import trustme
import yaml

from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.processes import LOOPBACK, answers, clean_environment, free_port
from twiceshy.sandbox.site import Site

SERVICES, _API_SERVICE = "10.96.0.0/24", "10.96.0.1"
OPERATOR = "system:serviceaccount:twiceshy-system:twiceshy"


class ControlPlane:
    def __init__(self, site: Site, real_node_at: str | None = None) -> None:
        """A real node's pods reach it at the node's address, which must be in a network namespace of ours."""
        self._site = site
        self._real_node = real_node_at is not None
        self._address = real_node_at or LOOPBACK
        self._port = free_port()
        self.url = f"https://{self._address}:{self._port}"
        # Every write that the operator asked for.
        self.audit_log = site.private("logs") / "audit.log"
        self.authority = trustme.CA()
        self.ca_file = self._pki / "ca.crt"
        self.authority.cert_pem.write_to_path(self.ca_file)
        # Each .pem holds a key with its certificate.
        self.server_pem = self.issue("server", "servers")
        self.admin_pem = self.issue("admin", "system:masters")
        self.kubeconfig = self.write_kubeconfig("admin", _certificate(self.admin_pem))

    @property
    def _pki(self) -> Path:
        return self._site.private("pki")

    def issue(self, user: str, group: str) -> Path:
        path = self._pki / f"{user}.pem"
        issued = self.authority.issue_cert(
            LOOPBACK, self._address, _API_SERVICE, common_name=user, organization_name=group
        )
        issued.private_key_and_cert_chain_pem.write_to_path(path)
        return path

    def write_kubeconfig(self, name: str, user: Mapping[str, str]) -> Path:
        cluster = {"server": self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": name, "user": dict(user)}],
            "contexts": [{"name": "twiceshy-sandbox", "context": {"cluster": "sandbox", "user": name}}],
            "current-context": "twiceshy-sandbox",
        }
        path = self._pki / f"{name}.kubeconfig"
        path.write_text(yaml.safe_dump(config))
        return path

    def kubectl(self, *args: str | Path, stdin: str = "") -> str:
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._site.private('kubectl')}"]
        done = subprocess.run(
            [self._site.programs.bin / "kubectl", *options, *args],
            input=stdin,
            env=clean_environment(),
            capture_output=True,
            text=True,
            timeout=120,
        )
        if done.returncode:
            raise SandboxError(f"kubectl {' '.join(map(str, args))}: {done.stderr.strip()}")
        return done.stdout

    def start(self, service_range: str = SERVICES) -> None:
        signing_key = self._pki / "service-accounts.key"
        self.authority.issue_cert("service-accounts").private_key_pem.write_to_path(signing_key)
        writes = {"level": "Request", "users": [OPERATOR], "verbs": ["create", "update", "patch", "delete"]}
        audit = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"]}
        own = {"level": "Metadata", "resources": [{"group": "twiceshy.io"}, {"group": "", "resources": ["events"]}]}
        (self._pki / "audit.yaml").write_text(yaml.safe_dump(audit | {"rules": [writes | own, writes]}))
        self._run(
            "kube-apiserver",
            audit_policy_file=self._pki / "audit.yaml",
            audit_log_path=self.audit_log,
            etcd_servers=self._start_etcd(),
            etcd_cafile=self.ca_file,
            etcd_certfile=self.server_pem,
            etcd_keyfile=self.server_pem,
            bind_address=self._address,
            advertise_address=self._address,
            secure_port=self._port,
            endpoint_reconciler_type="lease"
            if self._real_node
            else "none",  # Endpoints may not hold a loopback address
            tls_cert_file=self.server_pem,
            tls_private_key_file=self.server_pem,
            client_ca_file=self.ca_file,
            authorization_mode="RBAC",
            service_account_key_file=signing_key,
            service_account_signing_key_file=signing_key,
            service_account_issuer="https://kubernetes.default.svc",
            service_cluster_ip_range=service_range,
            kubelet_preferred_address_types="InternalIP",
            kubelet_certificate_authority=self.ca_file,
            kubelet_client_certificate=self.admin_pem,
            kubelet_client_key=self.admin_pem,
            feature_gates="MutatingAdmissionPolicy=true",
            runtime_config="admissionregistration.k8s.io/v1beta1=true",
        )
        self._site.servers["kube-apiserver"].wait()
        no_server = {"secure_port": 0, "bind_address": LOOPBACK, "leader_elect": "false"}
        self._run(
            "kube-controller-manager",
            kubeconfig=self._component("kube-controller-manager"),
            # The stand-in node sends no heartbeats.
            controllers="*" if self._real_node else "*,-node-lifecycle-controller",
            use_service_account_credentials="true",
            service_account_private_key_file=signing_key,
            root_ca_file=self.ca_file,
            flex_volume_plugin_dir=self._site.private("flex"),
            horizontal_pod_autoscaler_sync_period="1s",
            kube_api_qps=200,
            kube_api_burst=400,
            **no_server,
        )
        self._run("kube-scheduler", kubeconfig=self._component("kube-scheduler"), **no_server)

    def _start_etcd(self) -> str:
        # Whoever can write to etcd can start a pod, and so run a command as us: both its ports need a certificate.
        client, peer = (f"https://{LOOPBACK}:{free_port()}" for _ in range(2))
        tls = {
            "cert_file": self.server_pem,
            "key_file": self.server_pem,
            "trusted_ca_file": self.ca_file,
            "client_cert_auth": "true",
        }
        self._run(
            "etcd",
            data_dir=self._site.private("etcd"),
            listen_client_urls=client,
            advertise_client_urls=client,
            listen_peer_urls=peer,
            initial_advertise_peer_urls=peer,
            initial_cluster=f"default={peer}",
            **tls,
            **{f"peer_{name}": value for name, value in tls.items()},
        )
        return client

    def _component(self, name: str) -> Path:
        return self.write_kubeconfig(name, _certificate(self.issue(f"system:{name}", "components")))

    def _run(self, program: str, **flags: object) -> None:
        argv = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        self._site.start(program, [self._site.programs.bin / program, *argv], self._ready)

    def _ready(self) -> bool:
        return answers(f"{self.url}/readyz", verify=str(self.ca_file), cert=str(self.admin_pem))


def _certificate(pem: Path) -> dict[str, str]:
    return {"client-certificate": str(pem), "client-key": str(pem)}
