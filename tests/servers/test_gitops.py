"""Workloads that a GitOps tool keeps as Git has them."""

import shlex
import uuid

import pytest

from support import foreign, manifests
from support.commands import twiceshy
from support.gitops import ARGO_PAUSE, FLUX_PAUSE, Repository
from support.manifests import MORE_MEMORY, SCALE, SMALLER_POOL, UNDO, env
from support.shop import RemediationHandle
from twiceshy.clients.cluster.api import ApiError
from twiceshy.sandbox.client import Client, until
from twiceshy.sandbox.control_plane import OPERATOR
from twiceshy.sandbox.stack import SHIPPED


def trouble(shop, *actions, **policy):
    shop.allow(*actions, **policy)
    shop.level(1)
    return shop.open()


def managers(shop):
    objects = shop.api.get("ConfigMap", "web"), shop.api.get("Deployment", "web")
    return {entry["manager"] for obj in objects for entry in obj["metadata"]["managedFields"]}


def paused(shop):
    return FLUX_PAUSE in shop.api.get("ConfigMap", "web")["metadata"].get("annotations", {})


def test_a_change_that_is_undone_teaches_nothing_and_is_not_made_that_way_again(shop, tmp_path):
    with Repository(shop, tmp_path, "Flux").syncing():
        first = trouble(shop, SMALLER_POOL)
        plan = first.proposal()
        (manager,) = plan.spec.managed_by
        assert (manager.object, manager.tool, manager.source) == ("ConfigMap web", "Flux", "Kustomization apps")
        assert manager.live_change.startswith("Flux undoes the change at the next reconciliation")
        status = plan.approve().reaches("Overwritten", "Undone")
        assert "kustomize-controller changed ConfigMap web" in status.message
        first.reaches("Escalated", "Overwritten")
        first.has("Retained")
        assert shop.lessons() == []

        assert "was undone on" in first.annotate(retry="1").reaches("Escalated", "NoActionLeft").message
        first.delete()
        second = shop.open("again")
        assert "was undone on" in second.reaches("Escalated", "NoActionLeft").message
        shop.change_policy(hold=True)
        assert second.proposal().spec.holds


def test_a_hold_keeps_the_fix_and_shows_until_it_is_lifted(shop, tmp_path):
    with Repository(shop, tmp_path, "Flux").syncing() as git:
        incident = trouble(shop, SMALLER_POOL | {"approval": "Automatic"}, hold=True)
        plan = incident.proposal()
        assert [str(each) for each in plan.spec.holds] == [f"Flux is paused for ConfigMap {shop.namespace}/web"]
        assert "needs approval because it pauses a GitOps tool" in plan.spec.why[-1]
        assert not paused(shop)
        plan.runs()
        git.synced()
        shop.heal(plan)
        incident.reaches("Resolved", "Fixed")
        said = incident.has("Held").message
        assert (shop.config(), plan.status.conditions[-1].message) == ({"POOL": "10"}, said)

        twiceshy(shop, "export", plan.name, "-o", "patch", "--dir", git.folder)
        git.merge()
        git.synced()
        shop.kubectl(*shlex.split(said.partition("lift it with: kubectl ")[2]))
        incident.has("Held", "False")
        git.synced()
        assert (shop.config(), paused(shop)) == ({"POOL": "10"}, False)


def test_a_revert_lifts_the_hold(shop, tmp_path):
    with Repository(shop, tmp_path, "Flux").syncing():
        incident = trouble(shop, SMALLER_POOL, hold=True, verification={"timeout": "2s"})
        status = incident.proposal().approve().outcome()
        assert (status.phase, status.reverted, paused(shop)) == ("Failed", True, False)
        incident.has("Held", "False")


def test_a_revert_that_a_person_asks_for_lifts_the_hold_too(shop, tmp_path):
    with Repository(shop, tmp_path, "Flux").syncing():
        incident = trouble(shop, SMALLER_POOL, hold=True)
        shop.fix(plan := incident.proposal())
        incident.reaches("Resolved")
        asked = incident.annotate(revert=plan.name).until(lambda it: it.reversal).reversal
        assert paused(shop)
        assert RemediationHandle(shop, asked.remediation).approve().outcome().phase == "Verified"
        incident.has("Held", "False")
        assert (shop.config(), paused(shop)) == ({"POOL": "40"}, False)


def test_a_hold_outlasts_its_remediation_and_the_revert_of_another_that_shares_it(shop, tmp_path):
    Repository(shop, tmp_path, "Flux").sync()
    incident = trouble(shop, SMALLER_POOL, manifests.set_pool("tiny-pool", 1), hold=True, verification={"watch": "1h"})
    first = incident.proposal()
    shop.fix(first)
    incident.reaches("Watching")
    assert f"{first.name} -o patch" in incident.has("Held").message
    shop.change_policy(verification={"timeout": "1s"})
    shop.level(1)
    second = incident.proposal(2)
    first.delete()
    assert (second.spec.holds != [], second.approve().outcome().reverted) == (True, True)
    incident.reaches("Escalated")
    assert paused(shop)
    assert "twiceshy export" not in incident.has("Held").message


def test_a_hold_that_was_not_approved_is_not_set(shop, tmp_path):
    Repository(shop, tmp_path, "Flux").sync()
    plan = trouble(shop, SMALLER_POOL).proposal()
    shop.change_policy(hold=True)
    assert (plan.approve().outcome().reason, paused(shop), shop.config()) == ("Stale", False, {"POOL": "40"})


@pytest.fixture
def argocd(shop):
    plane = shop.stack.plane
    foreign.define(shop.stack, "Application", "argoproj.io")
    namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: argocd}"
    plane.kubectl("apply", "--server-side", "-f", "-", stdin=namespace)
    plane.kubectl("apply", "--server-side", "-f", SHIPPED / "manifests/optional/argocd-hold.yaml")
    client = Client(plane, "argocd")
    body = {"metadata": {"name": shop.namespace}, "spec": {"syncPolicy": {"automated": {"selfHeal": True}}}}
    client.create({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", **body})

    def may_not_redeploy():
        try:
            Client(plane, "argocd", OPERATOR).patch(
                "Application", shop.namespace, {"spec": {"project": uuid.uuid4().hex}}
            )
        except ApiError as error:
            return "may only pause" in str(error)

    until(may_not_redeploy, "the operator to be kept from editing an Application")
    return client


def test_argo_cd_is_paused_only_for_an_application_that_lists_the_object(shop, argocd, tmp_path):
    git = Repository(shop, tmp_path, "Argo CD")
    git.sync()
    incident = trouble(shop, SCALE, hold=True)
    spec = incident.proposal().spec
    assert not spec.holds
    assert "because self-heal is on. It cannot be held" in spec.managed_by[0].live_change

    listed = {"group": "apps", "kind": "Deployment", "namespace": shop.namespace, "name": "web"}
    argocd.patch("Application", shop.namespace, {"status": {"resources": [listed]}})
    plan = incident.annotate(retry="1").proposal(2).runs()
    git.sync()
    shop.heal(plan)
    incident.reaches("Resolved", "Fixed")
    assert git.application()["metadata"]["annotations"] == {
        ARGO_PAUSE: "true",
        "twiceshy.io/held-by": f"{shop.namespace}/{plan.name}",
    }
    shop.kubectl(*shlex.split(incident.has("Held").message.partition("lift it with: kubectl ")[2]))
    incident.has("Held", "False")


def test_through_git_a_failure_gives_the_reverse_patch_and_the_next_fix_is_learned(shop, tmp_path):
    with Repository(shop, tmp_path, "Flux").syncing() as git:
        feature_off = manifests.patch("feature-off", container="app", set={"FEATURE": "off"})
        incident = trouble(shop, SMALLER_POOL, feature_off, delivery="Git", verification={"timeout": "2s"})
        first = incident.proposal().approve()
        first.until(lambda it: it.decision and it.reason == "WaitingForGit")
        twiceshy(shop, "export", first.name, "--dir", git.folder)
        git.merge()
        assert first.outcome().phase == "Failed"
        command = f"twiceshy export -n {shop.namespace} {first.name}"
        assert command in incident.reaches("Escalated", "AwaitingRevert").message
        until(lambda: shop.lessons() == [("smaller-pool", "Failed")], "the lesson")
        assert shop.config() == {"POOL": "10"}

        shop.change_policy(verification={"timeout": "1m"})
        twiceshy(shop, "export", first.name, "--dir", git.folder)
        assert (git.folder / f"{first.name}.md").read_text().startswith("## Take back")
        git.merge()
        second = incident.proposal(2)
        assert (shop.config(), first.status.reverted, second.spec.action) == ({"POOL": "40"}, True, "feature-off")

        twiceshy(shop, "export", second.name, "--dir", git.folder)
        git.merge()
        shop.heal(second)
        incident.reaches("Resolved", "Fixed")
        incident.has("Retained")
        assert shop.lessons() == [("feature-off", "Worked"), ("smaller-pool", "Failed")]
        assert "twiceshy" not in managers(shop)


@pytest.mark.parametrize("action", [UNDO, SCALE, MORE_MEMORY], ids=lambda action: action["name"])
def test_each_kind_of_change_arrives_by_its_patch(shop, tmp_path, action):
    git, limits = Repository(shop, tmp_path, "Flux"), {"limits": {"memory": "64Mi"}}
    for release in ({"env": env(A="1", B="2")}, {"env": env(A="1", C="3"), "image": "web:2", "args": ["0"]}):
        git.merge({"web.yaml": manifests.workload(resources=limits, **release)})
        git.sync()
        shop.rolled_out()
    incident = trouble(shop, action, delivery="Git")
    plan = incident.proposal()
    twiceshy(shop, "export", plan.name, "--dir", git.folder)
    git.merge()
    git.sync()
    shop.heal(plan)
    incident.reaches("Resolved", "Fixed")


def test_a_patch_that_would_carry_a_secret_into_git_is_refused(shop):
    shop.deploy(config={"app.yaml": "pool: 40\npassword: hunter2-hunter2\n"})
    action = manifests.patch("pool", configMap="web", file="app.yaml", set={"pool": "10"})
    name = trouble(shop, action, delivery="Git").proposal().name
    said = twiceshy(shop, "export", name, exits=1)
    assert "app.yaml of ConfigMap web holds what looks like a secret" in said
    assert "hunter2" not in said + twiceshy(shop, "export", name, "-o", "markdown")


def test_an_application_set_that_would_remove_the_hold_gets_none(shop, argocd, tmp_path):
    foreign.define(shop.stack, "ApplicationSet", "argoproj.io")
    kind = {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet"}
    maker = argocd.create({**kind, "metadata": {"name": shop.namespace}, "spec": {}})["metadata"]
    listed = {"group": "apps", "kind": "Deployment", "namespace": shop.namespace, "name": "web"}
    owned = {"ownerReferences": [{**kind, "name": maker["name"], "uid": maker["uid"], "controller": True}]}
    argocd.patch("Application", shop.namespace, {"metadata": owned, "status": {"resources": [listed]}})
    Repository(shop, tmp_path, "Argo CD").sync()
    incident = trouble(shop, SCALE, hold=True)
    spec = incident.proposal().spec
    assert not spec.holds
    assert "would remove the pause at once" in spec.managed_by[0].live_change

    kept = {"preservedFields": {"annotations": [ARGO_PAUSE, "twiceshy.io/held-by"]}}
    argocd.patch("ApplicationSet", shop.namespace, {"spec": kept})
    assert incident.annotate(retry="1").proposal(2).spec.holds


def test_the_next_sync_takes_away_all_that_an_undo_brought_back(shop, tmp_path):
    git = Repository(shop, tmp_path, "Flux")
    for release in ({"env": env(OLD="1")}, {"env": env(NEW="1"), "image": "web:2"}):
        git.merge({"web.yaml": manifests.workload(**release)})
        git.sync()
        shop.rolled_out()
    trouble(shop, UNDO).proposal().runs()
    assert shop.container()["env"] == env(OLD="1")
    git.sync()
    assert (shop.container()["image"], shop.container()["env"]) == ("web:2", env(NEW="1"))
