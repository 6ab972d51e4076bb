"""What only a real node can show."""

import json
from pathlib import Path

from tools.e2e.target import SHOP, SYSTEM, Target
from twiceshy.api.base import Json
from twiceshy.sandbox.client import until
from twiceshy.sandbox.demo.plot import Story, expect
from twiceshy.sandbox.demo.stage import Stage

# Run in an operator's pod, which has the token and can reach itself.
_POST = """
import os, sys, requests
headers = {"Authorization": "Bearer " + os.environ["TWICESHY_ALERT_TOKEN"]}
print(requests.post("http://127.0.0.1:8080/alerts", sys.stdin.read(), headers=headers, timeout=30).text)
"""


class Scenes:
    def __init__(self, target: Target, stage: Stage, story: Story) -> None:
        self._target, self._stage, self._story = target, stage, story

    def oom_kill(self, worker: Path) -> None:
        self._stage.scene("3. A real OOM kill, told by an alert to the replica that does not lead")
        self._target.kubectl("apply", "-n", SHOP, "-f", worker)
        self._alert(self._worker_ended("OOMKilled"), "2026-01-01T00:00:00Z")
        self._fix("worker-alert-1", "OutOfMemory", "more-memory")

    def crash_loop(self) -> None:
        self._stage.scene("4. A real crash loop, while the leader's pod is deleted")
        self._stage.kubectl("-n", SHOP, "set", "env", "deployment/worker", "CACHE_MIB=plenty")
        self._alert(self._worker_ended("Error"), "2026-01-02T00:00:00Z")
        leader = self._leader()
        self._story.proposal("worker-alert-2", 1, "rollback")
        self._stage.kubectl("-n", SYSTEM, "delete", "pod", leader)
        self._fix("worker-alert-2", "BadRelease", "rollback")
        expect(self._leader() != leader, "another leader")

    def config_edit(self) -> None:
        self._stage.scene("5. An edit of a mounted file, which the kubelet brings to the pod with no rollout")
        policy = {
            "detect": True,
            "actions": [{"name": "restore", "type": "Restore"}],
            "verification": {"watch": "150s"},
        }
        self._patch("remediationpolicy", {"spec": policy})
        self._patch("configmap", {"data": {"QUEUE": "odrers"}})

        def opened() -> str | None:
            found = self._target.get("incidents", "--selector=twiceshy.io/detected", SHOP)["items"]
            return next((str(each["metadata"]["name"]) for each in found), None)

        incident = until(opened, "the trial to open an Incident", 300, every=1)
        self._patch("remediationpolicy", {"spec": {"verification": {"watch": "5s"}}})
        self._fix(incident, "ConfigChange", "restore")
        expect(self._target.get("configmap", "worker", SHOP)["data"] == {"QUEUE": "orders"}, "the earlier value")
        self._stage.kubectl("-n", SHOP, "get", "checkpoints")

    def service_selector(self, manifests: Path) -> None:
        self._stage.scene("6. A Service's selector is mistyped, so that kube-proxy refuses the calls to it")
        self._target.kubectl("apply", "-n", SHOP, "-f", manifests)

        def proven() -> set[str]:
            states = json.loads(self._target.kubectl("get", "-n", SHOP, "checkpoints", "-o", "json"))["items"]
            return {it["spec"]["target"]["name"] for it in states if it["status"].get("verdict") == "Good"}

        until(lambda: {"store", "front"} <= proven(), "both to pass their trial", 180, every=1)
        before = self._target.get("service", "store", SHOP)["spec"]
        self._stage.kubectl("-n", SHOP, "patch", "service", "store", "-p", '{"spec": {"selector": {"app": "stroe"}}}')
        self._target.kubectl(
            "wait", "-n", SHOP, "--for=condition=Ready=false", "pods", "-l", "app=front", "--timeout=2m"
        )
        self._alert(self._pods(SHOP, "app=front")[0]["metadata"]["name"], "2026-01-03T00:00:00Z")
        status = self._story.follow("front-alert-1", lambda it: it.caused_by or it.attempts, "a cause").status
        expect(
            status.diagnosis[0].cause == "NoEndpoints", f"the Service to be named, not {status.diagnosis[0].summary}"
        )
        assert status.caused_by and status.caused_by.incident
        self._story.decide(self._story.proposal(status.caused_by.incident, 1, "restore"), "twiceshy.io/approved=true")
        ended = self._story.follow("front-alert-1", lambda it: it.phase == "Resolved", "the caller to recover").status
        expect(not ended.attempts, "the caller to be left alone")
        expect(self._target.get("service", "store", SHOP)["spec"] == before, "the earlier selector")

    def _patch(self, kind: str, patch: Json) -> None:
        self._stage.kubectl("-n", SHOP, "patch", kind, "worker", "--type=merge", "--patch", json.dumps(patch))

    def upgrade(self, *chart: str) -> None:
        self._stage.scene("7. An upgrade keeps the keys, and a restart of Postgres the memory")
        keys, records = self._target.get("secret", "twiceshy-keys", SYSTEM)["data"], self._backup()
        self._target.helm("upgrade", *chart, "--set=env.TWICESHY_LOG_LEVEL=warning")
        self._stage.kubectl("-n", SYSTEM, "delete", "pod", "twiceshy-postgres-0")
        self._stage.kubectl("-n", SYSTEM, "rollout", "restart", "deployment/twiceshy-hindsight")
        self._stage.kubectl("-n", SYSTEM, "rollout", "status", "deployment/twiceshy-hindsight", "--timeout=10m")
        expect(self._target.get("secret", "twiceshy-keys", SYSTEM)["data"] == keys, "the same keys")
        expect(records and self._backup() == records, "the same records")
        self._memory("forget", "--yes", f"{SHOP}/checkout-errors")
        expect({*records} - {*self._backup()}, "an Incident to be forgotten")
        self._memory("restore", "-", stdin="\n".join(records))
        expect(self._backup() == records, "the backup to be restored")
        self._stage.report(f"{len(records)} records are as they were, also after a backup was restored")

    def _memory(self, *args: str, stdin: str = "") -> str:
        command = ("deployment/twiceshy", "--", "twiceshy", "memory", *args)
        return self._target.kubectl("exec", "-i", "-n", SYSTEM, *command, stdin=stdin)

    def _backup(self) -> list[str]:
        return self._memory("export").splitlines()

    def _pods(self, namespace: str, selector: str) -> list[Json]:
        return list(self._target.get("pods", f"--selector={selector}", namespace)["items"])

    def _worker_ended(self, reason: str) -> str:
        def look() -> str | None:
            for pod in self._pods(SHOP, "app=worker"):
                for container in pod["status"].get("containerStatuses", []):
                    if container["lastState"].get("terminated", {}).get("reason") == reason:
                        return str(pod["metadata"]["name"])
            return None

        return until(look, f"the worker to end with {reason}", 180, every=1)

    def _leader(self) -> str:
        return str(self._target.get("lease", "twiceshy-leader", SYSTEM)["spec"]["holderIdentity"].partition("_")[0])

    def _alert(self, pod: str, since: str) -> None:
        labels = {"alertname": "KubePodCrashLooping", "namespace": SHOP, "pod": pod}
        body = json.dumps({"alerts": [{"status": "firing", "labels": labels, "startsAt": since}]})
        replicas = {each["metadata"]["name"] for each in self._pods(SYSTEM, "app.kubernetes.io/name=twiceshy")}
        (follower,) = replicas - {self._leader()}
        answer = self._target.kubectl("exec", "-i", "-n", SYSTEM, follower, "--", "python", "-c", _POST, stdin=body)
        self._stage.report(f"{follower} answers {answer.strip()}")

    def _fix(self, incident: str, cause: str, action: str) -> None:
        self._story.decide(self._story.proposal(incident, 1, action), "twiceshy.io/approved=true")
        expect(self._story.resolved(incident).status.diagnosis[0].cause == cause, f"the diagnosis {cause}")
