"""What changed in a namespace, as evidence and as an answer."""

import json

import pytest
from benchmarks import rig

from support import manifests
from support.browser import browsing, go_to, shows, workspace
from support.commands import as_json, refusal, twiceshy
from support.manifests import RESTART, RESTORE_ALL, SCALE
from support.states import PATIENT, breaks, changes, proven

SECRET = "hunter2-correct-horse"


def quota(shop, **hard):
    body = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "budget"}, "spec": {"hard": hard}}
    shop.kubectl("apply", "--server-side", "--field-manager=platform-team", "-f", "-", stdin=json.dumps(body))


def test_the_command_and_the_page_say_who_changed_what(shop):
    shop.api.create(manifests.proxied_service("web"))
    proven(shop, RESTORE_ALL)
    changes(shop, lambda: shop.api.patch("Service", "web", {"spec": {"selector": {"tier": "x"}}}, manager="dana"))
    quota(shop, pods="9")
    shop.kubectl("create", "role", "reader", "--verb=get", "--resource=pods")
    shop.kubectl("delete", "role", "reader")

    def told():
        return {(it["kind"], it["name"], it["verb"], it.get("by")): it for it in as_json(shop, "changes")["items"]}

    shop.until(lambda: ("Role", "reader", "deleted", None) in told(), "the deletion")
    assert ("ResourceQuota", "budget", "created", "platform-team") in told()
    assert told()["Service", "web", "changed", "dana"]["workloads"] == ["Deployment web"]
    assert "selector/tier" in twiceshy(shop, "changes", "--since", "10m")
    assert "--since" in refusal(shop, "changes", "--since", "lately", exits=2)
    with workspace(shop, shop.kubeconfig("lee", "twiceshy-viewer", "view")) as link, browsing(link) as page:
        go_to(page, "Changes")
        shows(page, "Service web was changed by dana", "#changes")
        shows(page, "You may not list these kinds")


def test_a_lowered_quota_that_refuses_pods_is_named_with_who_changed_it(shop):
    quota(shop, pods="9")
    shop.until(lambda: shop.api.get("ResourceQuota", "budget").get("status", {}).get("used"), "the quota to count")
    proven(shop, RESTART, SCALE)
    quota(shop, pods="1")
    shop.until(lambda: shop.api.get("ResourceQuota", "budget")["status"]["hard"] == {"pods": "1"}, "the lower quota")
    shop.scale(2)
    shop.until(lambda: shop.api.find("Event", fieldSelector="reason=FailedCreate"), "a refusal")
    shop.level(1)
    cause = shop.open().reaches("Escalated", "OutsideCause").diagnosis[0]
    assert (cause.cause, cause.object.name) == ("Quota", "budget")
    assert "platform-team" in " ".join(cause.evidence)


@pytest.mark.alone
def test_of_a_secret_or_a_named_kind_only_its_name_time_and_manager_are_kept(shop, without):
    shop.kubectl("create", "secret", "generic", "vendor", "--from-literal=KEY=first")
    # The API server records no manager of an object that has never had a field.
    shop.kubectl("wait", "--for=create", "serviceaccount/default")
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "labels": {"tier": "x"}}}
    shop.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(account))
    role = f"secrets-{shop.namespace}"
    shop.kubectl("create", "role", role, "--verb=list,watch", "--resource=secrets,serviceaccounts")
    shop.kubectl("create", "rolebinding", role, f"--role={role}", "--serviceaccount=twiceshy-system:twiceshy")
    with (
        without("operator"),
        rig.another_operator(
            shop.stack, "own", WATCH_SECRETS="true", WATCH_KINDS="serviceaccounts", NAMESPACES=shop.namespace
        ),
    ):
        proven(shop, RESTART, envFrom=[{"secretRef": {"name": "vendor"}}])
        body = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "vendor"}, "stringData": {"KEY": SECRET}}
        shop.kubectl("apply", "--field-manager=rotator", "-f", "-", stdin=json.dumps(body))
        shop.kubectl("label", "serviceaccount", "default", "team=a", "--field-manager=labeller")
        shop.level(1)
        incident = shop.open()
        nearby = incident.until(lambda it: it.diagnosis).evidence.nearby
    told = {(each.kind, each.name, each.by) for each in nearby}
    assert told >= {("Secret", "vendor", "rotator"), ("ServiceAccount", "default", "labeller")}
    assert SECRET not in json.dumps([incident.raw, shop.api.find("Checkpoint"), shop.api.find("Event")])


@pytest.mark.alone
def test_without_the_new_rights_the_rest_works_and_they_make_no_new_state_once_granted(shop, without):
    shop.api.create(manifests.proxied_service("web"))
    binding = shop.kubectl("get", "clusterrolebinding", "twiceshy-surroundings-reader", "-o", "json")
    with without("operator"):
        shop.kubectl("delete", "-f", "-", stdin=binding)
    try:
        proven(shop, RESTORE_ALL, policy=PATIENT)
        assert "Service" not in [each.kind for each in shop.checkpoints()[0].spec.state.objects or ()]
        assert "surroundings.read" in twiceshy(shop, "doctor", exits=None)
    finally:
        with without("operator"):
            shop.kubectl("create", "-f", "-", stdin=binding.replace('"resourceVersion"', '"selfLink"'))
    shop.until(lambda: "Service" in [it.kind for it in shop.checkpoints()[0].spec.state.objects or ()], "the Service")
    assert [each.latest.verdict for each in shop.checkpoints()] == ["Good"]
    breaks(shop, lambda: shop.api.delete("Service", "web"))
    assert shop.open().fixed().spec.action == "restore"
