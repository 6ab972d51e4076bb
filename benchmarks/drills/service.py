"""One drilled workload, with its configuration, policy, backends and load."""

import json
import random
import secrets
from dataclasses import dataclass

import psycopg
from psycopg import sql

from benchmarks.drills.backends import Backend, Broker
from twiceshy.model.base import API_VERSION, Json
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.traffic import Flow
from twiceshy.workload.pods import container_statuses, is_ready

BACKLOG_LIMIT = 60
ERROR_LIMIT = 0.05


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
        self._postgres_url = postgres_url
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

    def deploy(self, uses: tuple[str, ...]) -> None:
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
        self._create("v1", "ConfigMap", self.name, data=settings)
        self._create("v1", "ConfigMap", f"{self.name}-flags", data=_flags(one_click=False))
        self._create("apps/v1", "Deployment", self.name, spec=self._deployment())
        self._create(API_VERSION, "RemediationPolicy", self.name, spec=self._policy())
        self.wait_for_rollout()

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
        self.delete_pods()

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
        data = [self.client.get("ConfigMap", name)["data"] for name in (self.name, f"{self.name}-flags")]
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
            "command": ["python", "-m", "twiceshy.sandbox.apps.storefront"],
            "envFrom": [{"configMapRef": {"name": self.name}}, {"secretRef": {"name": self.name}}],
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
