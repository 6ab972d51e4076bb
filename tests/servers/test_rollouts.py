"""Argo Rollouts, against its own controller and CRDs.

TWICESHY_TEST_PROGRAMS names a folder with `rollouts-controller`, and its CRDs in `rollouts-crds/`.
"""

import os
from pathlib import Path

import pytest

from support import manifests
from support.manifests import MORE_MEMORY, RESTART, RESTORE, SCALE, SMALLER_POOL, UNDO
from support.states import PATIENT

FOLDER = Path(os.environ.get("TWICESHY_TEST_PROGRAMS", "/nonexistent"))
pytestmark = [
    pytest.mark.alone,
    pytest.mark.skipif(not (FOLDER / "rollouts-controller").exists(), reason="Argo Rollouts is not at hand"),
]
either = pytest.mark.parametrize("refers", [False, True], ids=["template", "workloadRef"])


@pytest.fixture(scope="module", autouse=True)
def controller(stack):
    crds = [f"--filename={each}" for each in FOLDER.glob("rollouts-crds/*-crd.yaml")]
    stack.plane.kubectl("apply", "--server-side", *crds)
    stack.plane.kubectl("wait", "--for=condition=Established", *crds)
    # It would listen on every interface, and goes on without a port that it cannot have.
    options = ["--metricsPort=-1", "--healthzPort=-1", "--leader-elect=false"]
    argv = [FOLDER / "rollouts-controller", f"--kubeconfig={stack.plane.kubeconfig}", *options]
    server = stack.site.start("rollouts", argv, lambda: True)
    stack.site.servers["operator"].stop()
    stack.site.servers["operator"].start().wait()
    yield
    server.stop()
    stack.plane.kubectl("delete", *crds)


def proven(shop, *actions, refers=False, steps=()):
    workload = manifests.workload(resources={"limits": {"memory": "64Mi"}})
    spec = workload["spec"] | {"replicas": 2, "strategy": {"canary": {"steps": list(steps)}}}
    shop.api.create(manifests.config_map("web", {"POOL": "40"}))
    if refers:
        shop.api.create(workload | {"spec": workload["spec"] | {"replicas": 0}})
        spec["workloadRef"] = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
        del spec["template"]
    shop.api.create(workload | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "spec": spec})
    shop.level(0)
    shop.allow(*actions, **PATIENT)
    shop.until(
        lambda: [it.latest.verdict for it in shop.checkpoints() if it.spec.target.kind == "Rollout"] == ["Good"], "it"
    )


def release(shop, refers):
    patch = '[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "web:2"}]'
    shop.kubectl("patch", "deployment" if refers else "rollout", "web", "--type=json", "--patch", patch)


def breaks(shop, refers):
    release(shop, refers)
    shop.until(lambda: "web:2" in images(shop), "a new pod")
    shop.level(1)
    shop.state_is("Bad")
    return shop.open(kind="Rollout")


def images(shop):
    return {pod["spec"]["containers"][0]["image"] for pod in shop.pods()}


@either
@pytest.mark.parametrize("action", [RESTORE, UNDO], ids=["restore", "undo"])
def test_a_release_that_has_ended_is_taken_back(shop, action, refers):
    proven(shop, action, refers=refers)
    release(shop, refers)
    shop.until(
        lambda: images(shop) == {"web:2"} and shop.api.get("Rollout", "web")["status"]["phase"] == "Healthy", "it"
    )
    incident = breaks(shop, refers)
    incident.fixed()
    assert (incident.status.reason, images(shop)) == ("Fixed", {"web:1"})
    assert shop.container(kind="Deployment" if refers else "Rollout")["image"] == "web:1"


@either
def test_in_mid_release_taking_it_back_is_an_abort(shop, refers):
    proven(shop, RESTORE, refers=refers, steps=[{"setWeight": 50}, {"pause": {}}])
    incident = breaks(shop, refers)
    assert "abort" in incident.fixed().spec.model_dump_json()
    assert (incident.status.reason, images(shop)) == ("Fixed", {"web:1"})
    assert shop.api.get("Rollout", "web")["status"]["abort"]


@either
@pytest.mark.parametrize("action", [RESTART, SCALE, MORE_MEMORY, SMALLER_POOL], ids=lambda it: it["name"])
def test_every_other_action_reaches_its_pods(shop, action, refers):
    proven(shop, action, refers=refers)
    before = {pod["metadata"]["name"] for pod in shop.pods()}
    shop.level(1)
    incident = shop.open(kind="Rollout").annotate(propose=action["name"])
    incident.fixed()
    after = {pod["metadata"]["name"] for pod in shop.pods()}
    assert (incident.status.reason, len(after - before)) == ("Fixed", 1 if action is SCALE else 2)
