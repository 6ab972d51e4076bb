"""Whether new pods would be admitted. The server tests hold some of these to the real API server."""

import copy

import pytest

from support import manifests
from twiceshy.actions.admission import refusal
from twiceshy.state.config_readers import readers_of
from twiceshy.state.live import Live, Surroundings


def memory(limit, request=None):
    return {"limits": {"memory": limit}, "requests": {"memory": request or limit}}


def running(strategy=None, **pod_spec):
    workload = manifests.workload(replicas=2, resources=memory("100Mi"))
    workload["metadata"] |= {"uid": "1", "namespace": "shop"}
    workload["spec"]["template"]["spec"] |= pod_spec
    workload["spec"]["strategy"] = strategy or {"type": "Recreate"}
    pod = {"metadata": {}, "spec": workload["spec"]["template"]["spec"]}
    return Live(workload, pods=[pod | {"metadata": {"name": name}} for name in "ab"])


def raised(live, resources):
    workload = copy.deepcopy(live.workload)
    workload["spec"]["template"]["spec"]["containers"][0]["resources"] = resources
    return live.having(workload)


def limit_range(kind="Container", **rule):
    return Surroundings(limit_ranges=[{"metadata": {"name": "sizes"}, "spec": {"limits": [{"type": kind, **rule}]}}])


def quota(hard, used, **spec):
    amounts = {"spec": {"hard": {"limits.memory": hard}, **spec}, "status": {"used": {"limits.memory": used}}}
    return Surroundings(quotas=[{"metadata": {"name": "team"}, **amounts}])


INIT = {"initContainers": [{"name": "migrate", "resources": memory("100Mi")}]}
SIDECAR = {"initContainers": [{"name": "proxy", "restartPolicy": "Always", "resources": memory("100Mi")}]}
SURGING = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}


@pytest.mark.parametrize(
    ("live", "resources", "surroundings", "said"),
    [
        (running(), memory("200Mi"), limit_range(max={"memory": "200Mi"}), None),
        (running(), memory("201Mi"), limit_range(max={"memory": "200Mi"}), "sizes allows at most 200Mi"),
        (running(), memory("200Mi", "50Mi"), limit_range(maxLimitRequestRatio={"memory": "2"}), "2 times the request"),
        (running(), {"requests": {"memory": "200Mi"}}, limit_range(default={"memory": "150Mi"}), "over its limit"),
        (running(**INIT), memory("200Mi"), limit_range("Pod", max={"memory": "250Mi"}), None),
        (running(**SIDECAR), memory("200Mi"), limit_range("Pod", max={"memory": "250Mi"}), "a memory limit of 300Mi"),
        (running(), memory("150Mi"), quota("300Mi", "200Mi"), None),
        (running(), memory("151Mi"), quota("300Mi", "200Mi"), "team has 100Mi left"),
        (running(SURGING), memory("150Mi"), quota("300Mi", "200Mi"), "needs 200Mi more"),
        (running(), memory("151Mi"), quota("300Mi", "200Mi", scopes=["Terminating"]), None),
        (running(initContainers=[{"name": "wait"}]), memory("150Mi"), quota("9Gi", "0"), "container wait does not"),
    ],
)
def test_what_would_be_refused(live, resources, surroundings, said):
    found = refusal(live, raised(live, resources), surroundings)
    assert said in found if said else found is None


def from_(name):
    return {"configMapRef": {"name": name}}


MOUNT = {"name": "config", "mountPath": "/etc/app"}


@pytest.mark.parametrize(
    ("container", "reads"),
    [
        ({}, True),
        ({"env": manifests.env(POOL="40")}, False),
        ({"env": manifests.env(POOL="$(POOL)0")}, True),
        ({"envFrom": [from_("web"), from_("other")]}, False),
        ({"envFrom": [from_("other"), from_("web")]}, True),
        ({"envFrom": [from_("web") | {"prefix": "DB_"}], "env": manifests.env(POOL="40")}, True),
        ({"env": manifests.env(POOL="40"), "volumeMounts": [MOUNT]}, True),
        ({"envFrom": [], "volumeMounts": [MOUNT | {"subPath": "OTHER"}]}, False),
    ],
)
def test_whether_a_container_gets_a_key_of_a_config_map(container, reads):
    workload = manifests.workload(**container)
    workload["spec"]["template"]["spec"]["volumes"] = [{"name": "config", "configMap": {"name": "web"}}]
    live = Live(workload).having(*(manifests.config_map(name, {"POOL": "40"}) for name in ("web", "other")))
    assert readers_of(live.template, live.config_maps, "web", "POOL").containers == (["app"] if reads else [])
