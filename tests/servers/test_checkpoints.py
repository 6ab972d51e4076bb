"""What only the real servers show of Checkpoints: other kinds of workload, rights, Git, and how people read them."""

import pytest
import yaml

from support import manifests
from support.browser import browsing, shows, workspace
from support.commands import as_json, refusal, twiceshy
from support.manifests import RESTART, RESTORE
from support.release import RELEASES, ROOT, unpack
from twiceshy.clients.cluster.api import ApiError
from twiceshy.sandbox.client import until


def broken_by_an_edit_and_a_release(shop, kind="Deployment", **policy):
    shop.level(0)
    shop.deploy(kind=kind)
    shop.allow(RESTORE, verification={"watch": "5s"}, **policy)
    shop.state_is("Good")
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "<b>4000"}})
    shop.release(kind=kind, image="web:2")
    until(lambda: shop.checkpoints()[1:], "a second Checkpoint")
    shop.rolled_out(kind=kind)
    shop.level(1)
    shop.state_is("Bad")


@pytest.mark.parametrize("kind", ["StatefulSet", "DaemonSet"])
def test_every_kind_of_workload_is_restored(shop, kind):
    broken_by_an_edit_and_a_release(shop, kind)
    incident = shop.open(kind=kind)
    incident.fixed()
    assert (incident.status.reason, shop.config(), shop.container(kind=kind)["image"]) == (
        "Fixed",
        {"POOL": "40"},
        "web:1",
    )


def test_a_restore_can_be_taken_back(shop):
    broken_by_an_edit_and_a_release(shop)
    incident = shop.open()
    assert incident.revert_of(incident.fixed()).runs().outcome().phase == "Verified"
    assert (shop.config(), shop.container()["image"]) == ({"POOL": "<b>4000"}, "web:2")


def test_through_git_it_is_a_patch(shop):
    broken_by_an_edit_and_a_release(shop, delivery="Git")
    incident = shop.open()
    plan = incident.proposal()
    for patch in yaml.safe_load_all(twiceshy(shop, "export", plan.name)):
        shop.api.patch(patch["kind"], patch["metadata"]["name"], patch, manager="argocd-controller")
    shop.heal(plan)
    incident.reaches("Resolved", "Fixed")
    assert (shop.config(), shop.container()["image"]) == ({"POOL": "40"}, "web:1")


def test_people_can_read_the_history_also_of_a_deleted_workload(shop):
    broken_by_an_edit_and_a_release(shop)
    header, first, second = shop.kubectl("get", "checkpoints").splitlines()
    assert header.split() == ["NAME", "TARGET", "VERDICT", "REASON", "MARK", "SINCE", "UNTIL", "BY", "CHANGES", "AGE"]
    assert first.split()[1:4] == ["web", "Good", "Healthy"]
    assert "POOL 40 -> <b>4000 (and 1 more)" in second
    shop.api.delete("Deployment", "web")
    text = twiceshy(shop, "history", "deploy/web")
    print(text)
    assert text.index("+ POOL: <b>4000") < text.index("+ containers.app.image: web:2") < text.index("The first state")
    items = as_json(shop, "history", "web")["items"]
    assert [(each["verdict"], len(each["changes"])) for each in items] == [("Bad", 2), ("Good", 0)]
    assert "there is no deploy/nope" in refusal(shop, "history", "deploy/nope")


def test_a_bad_state_that_returns_is_told_once(shop, inbox):
    broken_by_an_edit_and_a_release(shop)
    shop.open().fixed()
    shop.api.patch("ConfigMap", "web", {"data": {"POOL": "<b>4000"}})
    shop.release(image="web:2")
    until(lambda: shop.checkpoints()[1].status.notified, "the receipt")
    (told,) = (each for each in inbox.about(shop) if "was Bad before" in each["title"])
    assert "it became unhealthy during its trial" in told["message"]


def test_nobody_but_the_operator_writes_one(shop):
    shop.deploy()
    shop.allow(RESTORE)
    (stored,) = until(lambda: shop.api.find("Checkpoint"), "a Checkpoint")
    name = stored["metadata"]["name"]
    forged = {"apiVersion": "twiceshy.io/v1alpha1", "kind": "Checkpoint", **stored, "metadata": {"name": "forged"}}
    # Not even an administrator.
    for write in (
        lambda: shop.api.create(forged),
        lambda: shop.api.patch("Checkpoint", name, {"status": {"verdict": "Good"}}),
    ):
        with pytest.raises(ApiError, match="only the operator writes Checkpoints"):
            write()
    shop.user("editor", "edit")
    assert [shop.may("editor", verb, "checkpoints") for verb in ("list", "create", "delete")] == [True, False, False]


def test_the_node_refreshes_a_mounted_file_but_not_one_by_sub_path(shop):
    script = "while :; do echo $(cat etc/app/* one); sleep 0.2; done"
    workload = manifests.workload(mounted=True, command=["sh", "-c", script])
    mounts = workload["spec"]["template"]["spec"]["containers"][0]["volumeMounts"]
    mounts.append({"name": "config", "mountPath": "/one", "subPath": "a"})
    shop.api.create(manifests.config_map("web", {"a": "old ", "b": "gone "}))
    shop.api.create(workload)
    shop.rolled_out()
    shop.api.patch("ConfigMap", "web", {"data": {"a": "new ", "b": None}})
    until(lambda: shop.kubectl("logs", "deployment/web", "--tail=1").strip() == "new old", "the new file")


@pytest.mark.parametrize("missing", ["CRD", "rights"])
def test_after_an_upgrade_that_left_something_out_the_rest_goes_on(shop, without, tmp_path, missing):
    kubectl = shop.stack.plane.kubectl
    try:
        with without("operator"):
            if missing == "CRD":
                kubectl("delete", "crd", "checkpoints.twiceshy.io")
            else:
                kubectl("apply", "-f", unpack(RELEASES[0], tmp_path) / "manifests/rbac/operator.yaml")
        incident = shop.trouble(RESTORE, RESTART)
        spec = incident.fixed().spec
        assert (spec.action, spec.alternatives[0].reason[:24]) == ("restart", "it has no Checkpoint yet")
        said = twiceshy(shop, "doctor", exits=1)
        assert ("checkpoints.twiceshy.io is not installed" if missing == "CRD" else "get checkpoints") in said
    finally:
        kubectl("apply", "-f", ROOT / "crds", "-f", ROOT / "manifests/rbac/operator.yaml")
    shop.state_is("Good")


def test_a_services_page_shows_each_state_as_text(shop, tmp_path):
    broken_by_an_edit_and_a_release(shop)
    with workspace(shop) as link, browsing(link) as page:
        page.goto(f"{link.rstrip('/')}/services/{shop.namespace}/deployment/web")
        for text in ("+ POOL: <b>4000", "It became unhealthy during its trial", "Good"):
            shows(page, text, "[aria-label=History]")
        page.screenshot(path=tmp_path / "history.png", full_page=True)
