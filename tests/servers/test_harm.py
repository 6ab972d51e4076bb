"""Plans that would make an outage worse, or could not work."""

import json
import time

import pytest

from support.manifests import CRASH, IDLE, MORE_MEMORY, SMALLER_POOL, UNDO
from twiceshy.sandbox.client import until
from twiceshy.sandbox.failure import SandboxError

SMALL = {"limits": {"memory": "128Mi"}}


def released(shop, *images, kind="Deployment"):
    for image in images:
        shop.release(kind=kind, image=image)
        shop.rolled_out(kind=kind)


def limit_range(shop, **rule):
    spec = {"limits": [{"type": "Container", **rule}]}
    shop.api.create({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "sizes"}, "spec": spec})


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_a_release_that_a_person_rolled_back_is_not_deployed_again(shop, kind):
    shop.deploy(kind=kind)
    released(shop, "web:2", kind=kind)
    # Kubernetes dates these objects in whole seconds.
    second = int(time.time())
    until(lambda: time.time() >= second + 1, "the next second")
    shop.kubectl("rollout", "undo", f"{kind}/web")
    shop.rolled_out(kind=kind)
    shop.allow(UNDO | {"approval": "Automatic"})
    shop.level(1)
    status = shop.open(kind=kind).reaches("Escalated", "NoActionLeft")
    assert "revision 2 was rolled back" in status.message
    assert shop.container(kind=kind)["image"] == "web:1"


def test_an_undo_passes_over_a_release_that_never_became_ready(shop):
    shop.deploy()
    for image in ("web:2", "web:3"):
        shop.release(image=image, command=CRASH)
        shop.container_shows(lambda it, image=image: it["image"] == image and it["restartCount"])
    shop.allow(UNDO, signals=[])
    incident = shop.open()
    plan = incident.proposal()
    assert "revision 1, because revision 2 never became ready" in plan.spec.expected_outcome
    plan.approve()
    incident.reaches("Resolved", "Fixed")
    assert (shop.container()["image"], shop.container()["command"]) == ("web:1", IDLE)


@pytest.mark.alone
def test_a_stateful_set_loses_only_the_pod_that_blocks_it_and_one_at_a_time(shop, tmp_path):
    outage = tmp_path / "outage"
    script = f'test "$POOL" = 10 && exec sleep 3600; until test -e {outage}; do sleep 0.2; done; exit 1'
    shop.deploy(kind="StatefulSet", replicas=3, command=["sh", "-c", script])
    outage.touch()
    until(lambda: not shop.api.get("StatefulSet", "web")["status"].get("readyReplicas"), "every pod to be broken")
    shop.allow(SMALLER_POOL, signals=[])
    incident = shop.open(kind="StatefulSet")
    plan = incident.proposal()
    assert "twiceshy deletes it, one pod at a time" in plan.spec.expected_outcome
    with shop.api.watching("Pod") as pods:
        plan.approve()
        incident.reaches("Resolved", "Fixed")
        going, most, replaced = set(), 0, set()
        for pod in pods:
            name = pod["metadata"]["name"]
            if pod["metadata"].get("deletionTimestamp"):
                going.add(name)
            elif name in going and pod["status"].get("phase") == "Running":
                going.remove(name)
                replaced.add(name)
            most = max(most, len(going))
            if len(replaced) == 3:
                break
    assert most == 1


def test_memory_beyond_a_limit_range_is_ruled_out(shop):
    limit_range(shop, max={"memory": "150Mi"})
    shop.deploy(resources=SMALL)
    shop.allow(MORE_MEMORY)
    shop.level(1)
    assert "LimitRange sizes allows at most 150Mi" in shop.open().reaches("Escalated", "NoActionLeft").message


@pytest.fixture
def house_rule(shop):
    """An admission policy that refuses this shop's pods any memory limit but 128Mi."""
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    here = {"matchLabels": {"kubernetes.io/metadata.name": shop.namespace}}
    rule = {"expression": "object.spec.containers[0].resources.limits.memory == '128Mi'", "message": "Too big"}
    specs = {
        "": {"matchConstraints": {"resourceRules": [pods], "namespaceSelector": here}, "validations": [rule]},
        "Binding": {"policyName": shop.namespace, "validationActions": ["Deny"]},
    }
    common = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": shop.namespace}}
    for kind, spec in specs.items():
        body = common | {"kind": f"ValidatingAdmissionPolicy{kind}", "spec": spec}
        shop.kubectl("create", "-f", "-", stdin=json.dumps(body))

    def is_in_force():
        try:
            shop.kubectl("run", "probe", "--image=web:1", "--dry-run=server")
        except SandboxError as error:
            return "ValidatingAdmissionPolicy" in str(error)

    until(is_in_force, "the house rule")
    yield
    shop.kubectl("delete", "validatingadmissionpolicy,validatingadmissionpolicybinding", shop.namespace)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_a_refusal_that_could_not_be_foreseen_is_seen_and_teaches_nothing(shop, kind, house_rule):
    shop.deploy(kind=kind, resources=SMALL)
    shop.allow(MORE_MEMORY)
    shop.level(1)
    incident = shop.open(kind=kind)
    status = incident.proposal().approve().outcome()
    assert (status.phase, status.reason, status.reverted) == ("Blocked", "PodsRefused", True)
    shop.rolled_out(kind=kind)
    incident.has("Retained")
    assert shop.lessons() == []
