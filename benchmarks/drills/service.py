"""One drilled workload, with its configuration, policy, backends and load."""

import json
import random
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import psycopg
from psycopg import sql

from benchmarks.drills.backends import Backend, Broker
from benchmarks.drills.starter import starter_policy
from twiceshy.api.base import API_VERSION, Json
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.traffic import Flow
from twiceshy.state.pods import container_statuses, is_ready

BACKLOG_LIMIT = 60
ERROR_LIMIT = 0.05
_OF_INIT = {"rollback": "undo", "scale-up": "scale"}


@dataclass(frozen=True)
class Numbers:
    """What differs between the workload of the first sight and those of later ones, besides every name."""

    pool: int
    smaller_pool: int
    connections: int
    memory_mi: int
    requests_per_second: float
    signal_names: tuple[str, str]


FIRST = Numbers(30, 4, 12, 64, 4, ("error-rate", "backlog"))
LATER = Numbers(50, 5, 13, 72, 4.5, ("failures", "waiting"))


class Service:
    def __init__(self, client: Client, postgres_url: str, numbers: Numbers, chance: random.Random) -> None:
        self.client, self.numbers = client, numbers
        self.name = "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))
        self.flow = Flow(numbers.requests_per_second, new_customers_per_second=0.5)
        self.backends: dict[str, Backend] = {}
        self._postgres_url, self._settings_name = postgres_url, self.name
        actions = list(self._actions().items())
        chance.shuffle(actions)
        self._policy_actions = [{"name": f"{self.name}-{place}", **body} for place, (_, body) in enumerate(actions)]
        # The drills' own word for each action, by its name in the policy. The operator sees only the latter.
        self.meaning = {f"{self.name}-{place}": meaning for place, (meaning, _) in enumerate(actions)}

    @property
    def broker(self) -> Broker:
        broker = self.backends["queue"]
        assert isinstance(broker, Broker)
        return broker

    def deploy(self, uses: tuple[str, ...], *, hashed: bool = False) -> None:
        self._settings_name = f"{self.name}-7b8f5g9c2d" if hashed else self.name
        self.backends = {name: Broker() if name == "queue" else Backend() for name in uses if name != "database"}
        urls = {f"{name.upper()}_URL": backend.url for name, backend in self.backends.items()}
        if "database" in uses:
            urls["DATABASE_URL"] = self._database_login()
        settings = {
            "DB_POOL_SIZE": str(self.numbers.pool),
            "CACHE_GENERATION": "1",
            "CONSUMER_SKIP_INVALID": "off",
            "RECOMMENDATIONS": "on",
            "REQUEST_TIMEOUT": "2",
            "TRACING": "on",
        }
        self._create("v1", "Secret", self.name, stringData=urls)
        self._create("v1", "ConfigMap", self._settings_name, data=settings)
        self._create("v1", "ConfigMap", f"{self.name}-flags", data=_flags(one_click=False))
        self._create("apps/v1", "Deployment", self.name, spec=self._deployment())
        self.wait_for_rollout()

    def allow_known_fixes(self) -> None:
        self._create(API_VERSION, "RemediationPolicy", self.name, spec=self._policy())

    def allow_as_init_does(self, kubeconfig: Path) -> None:
        """With only its mode, signals and timings changed."""
        spec, own = starter_policy(kubeconfig, self.client.namespace, self.name), self._policy()
        spec |= {"signals": own["signals"], "verification": own["verification"]}
        self.meaning = {each["name"]: _OF_INIT.get(each["name"], each["name"]) for each in spec["actions"]}
        self._create(API_VERSION, "RemediationPolicy", self.name, spec=spec)

    def wait_until_good(self, states: int = 1) -> None:
        def look() -> bool:
            ours = (each for each in self.client.find("Checkpoint") if each["spec"]["target"]["name"] == self.name)
            return sum(each["status"]["verdict"] == "Good" for each in ours) >= states

        until(look, f"a Good state of {self.name}", 180, every=1)

    def edit_settings(self, **values: str | None) -> None:
        self.client.patch("ConfigMap", self._settings_name, {"data": values})
        notes = {"kubectl.kubernetes.io/restartedAt": datetime.now(UTC).isoformat()}
        self.client.patch("Deployment", self.name, {"spec": {"template": {"metadata": {"annotations": notes}}}})

    def generate_settings(self, **values: str) -> None:
        """As kustomize and a pruning apply do."""
        old, self._settings_name = self._settings_name, f"{self.name}-hk4m6t2d85"
        self._create("v1", "ConfigMap", self._settings_name, data=self.client.get("ConfigMap", old)["data"] | values)
        self.client.patch("Deployment", self.name, {"spec": self._deployment()})
        self.client.delete("ConfigMap", old)

    def create_again(self, **container: object) -> None:
        self.client.delete("Deployment", self.name)
        until(lambda: not self._pods(), f"the pods of {self.name} to go")
        spec = self._deployment()
        spec["template"]["spec"]["containers"][0] |= container
        self._create("apps/v1", "Deployment", self.name, spec=spec)

    def remove(self) -> None:
        self.client.delete("Deployment", self.name)
        self.client.delete("RemediationPolicy", self.name)
        for backend in self.backends.values():
            backend.stop()

    def release(self, **container: object) -> None:
        template = {"spec": {"containers": [{"name": "app", "image": f"{self.name}:2", **container}]}}
        self.client.patch("Deployment", self.name, {"spec": {"template": template}})

    def turn_on_one_click(self) -> None:
        self.client.patch("ConfigMap", f"{self.name}-flags", {"data": _flags(one_click=True)})

    def delete_pods(self) -> None:
        for pod in self._pods():
            self.client.delete("Pod", pod["metadata"]["name"])

    def wait_for_rollout(self) -> None:
        def is_done() -> bool:
            image = self.client.get("Deployment", self.name)["spec"]["template"]["spec"]["containers"][0]["image"]
            pods = [(pod["spec"]["containers"][0]["image"], is_ready(pod)) for pod in self._pods()]
            return pods == [(image, True)]

        until(is_done, f"the rollout of {self.name}")

    def settings(self) -> object:
        """All that a Scale, ConfigPatch or Resources action can change."""
        spec = self.client.get("Deployment", self.name)["spec"]
        data = [self.client.get("ConfigMap", name)["data"] for name in (self._settings_name, f"{self.name}-flags")]
        return spec["replicas"], spec["template"]["spec"], data

    def symptoms(self) -> set[str]:
        """As callers, the broker and the node see them. Prometheus and the operator have no part in this."""
        pods = self._pods()
        restarts = any(each["restartCount"] for pod in pods for each in container_statuses(pod))
        seen = {
            "errors": self.flow.failing(5) > ERROR_LIMIT,
            "backlog": "queue" in self.backends and self.broker.depth() > BACKLOG_LIMIT,
            "pods": restarts or not pods or not all(map(is_ready, pods)),
        }
        return {symptom for symptom, shows in seen.items() if shows}

    def _pods(self) -> list[Json]:
        found = self.client.find("Pod", labelSelector=f"app={self.name}", resourceVersion="0")
        return [pod for pod in found if not pod["metadata"].get("deletionTimestamp")]

    def _create(self, version: str, kind: str, name: str, **body: object) -> None:
        metadata = {"name": name, "labels": {"app": self.name}}
        self.client.create({"apiVersion": version, "kind": kind, "metadata": metadata, **body})

    def _database_login(self) -> str:
        password = secrets.token_hex(8)
        create = sql.SQL("create role {} login password {} connection limit {}")
        with psycopg.connect(self._postgres_url, autocommit=True, connect_timeout=10) as admin:
            admin.execute(create.format(sql.Identifier(self.name), password, self.numbers.connections))
        return psycopg.conninfo.make_conninfo(self._postgres_url, user=self.name, password=password)

    def _deployment(self) -> Json:
        app = {
            "name": "app",
            "image": f"{self.name}:1",
            "command": ["python", str(Path(__file__).with_name("apps") / "storefront.py")],
            "envFrom": [{"configMapRef": {"name": self._settings_name}}, {"secretRef": {"name": self.name}}],
            "ports": [{"containerPort": 8080}],
            "readinessProbe": {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 2},
            "resources": {"limits": {"memory": f"{self.numbers.memory_mi}Mi"}},
            "volumeMounts": [{"name": "flags", "mountPath": "/etc/flags"}],
        }
        metadata = {"labels": {"app": self.name}, "annotations": {"prometheus.io/scrape": "true"}}
        pod = {"containers": [app], "volumes": [{"name": "flags", "configMap": {"name": f"{self.name}-flags"}}]}
        return {"selector": {"matchLabels": {"app": self.name}}, "template": {"metadata": metadata, "spec": pod}}

    def _actions(self) -> dict[str, Json]:
        def patch(**fields: object) -> Json:
            return {"type": "ConfigPatch", "configPatch": {"configMap": self.name, **fields}}

        flag = {"configMap": f"{self.name}-flags", "file": "flags.json", "set": {"oneClickPay.enabled": "false"}}
        return {
            "restart": {"type": "Restart"},
            "undo": {"type": "RolloutUndo"},
            "scale": {"type": "Scale", "scale": {"by": 2, "max": 3}},
            "more-memory": {"type": "Resources", "resources": {"memory": {"by": "48Mi", "max": "128Mi"}}},
            "smaller-pool": patch(set={"DB_POOL_SIZE": str(self.numbers.smaller_pool)}),
            "clear-cache": patch(bump=["CACHE_GENERATION"]),
            "no-recommendations": patch(set={"RECOMMENDATIONS": "off"}),
            "no-tracing": patch(set={"TRACING": "off"}),
            "skip-invalid": patch(set={"CONSUMER_SKIP_INVALID": "on"}),
            "flag-off": patch(**flag),
        }

    def _policy(self) -> Json:
        ours = '{namespace="$namespace",pod=~"$pods"}'
        errors, backlog = self.numbers.signal_names
        rate = f"sum(rate(http_errors_total{ours}[5s])) / sum(rate(http_requests_total{ours}[5s]))"
        return {
            "selector": {"matchLabels": {"app": self.name}},
            "signals": [
                {"name": errors, "query": rate, "healthy": {"below": ERROR_LIMIT}},
                {"name": backlog, "query": f"max(queue_backlog{ours})", "healthy": {"below": BACKLOG_LIMIT}},
            ],
            "actions": self._policy_actions,
            "verification": {"interval": "2s", "samples": 3, "timeout": "16s", "watch": "36s", "rolloutTimeout": "30s"},
        }


def _flags(*, one_click: bool) -> dict[str, str]:
    return {"flags.json": json.dumps({"oneClickPay": {"enabled": one_click}, "darkMode": {"enabled": True}}, indent=2)}
