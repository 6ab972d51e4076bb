"""A fault in a Service, a NetworkPolicy, an autoscaler, a route or a strategy is named, and taken back."""

import pytest

from support import manifests
from support.manifests import AUTOMATIC, RESTART, RESTORE, RESTORE_ALL, SCALE, network_policy
from support.states import PATIENT, breaks, changes, proven, release, restored

LISTENING = {"ports": [{"containerPort": 8080, "protocol": "TCP"}]}
ELSEWHERE = {"spec": {"ports": [{"port": 8080, "targetPort": 8081, "protocol": "TCP"}]}}
only_simulated = pytest.mark.parametrize("simulation", ["simulated"], indirect=True)


def served(shop, *actions, others=(), policy=PATIENT):
    for each in (manifests.proxied_service("web"), *others):
        shop.api.create(each)
    proven(shop, *actions, policy=policy, **LISTENING)


def misdirect(shop):
    return breaks(shop, lambda: shop.api.patch("Service", "web", ELSEWHERE))


def target_port(shop):
    return shop.api.get("Service", "web")["spec"]["ports"][0]["targetPort"]


def calling(shop, name, callee):
    line = f"ERROR GET http://{callee}:8080/pay failed: connection refused"
    shop.deploy(name, config={"NEXT_URL": f"http://{callee}:8080"}, command=manifests.logging(line))
    shop.level(1, on=name)


@pytest.mark.contract
def test_an_edited_service_is_named_and_changed_back_and_no_pod_is_replaced(shop):
    served(shop, RESTART, SCALE, RESTORE_ALL)
    assert misdirect(shop).status.summary == "Service web: ports/0.targetPort 8080 -> 8081"
    plan, status = restored(shop)
    assert "Service web sends to port 8081, and its pods listen on 8080" in [each.summary for each in status.diagnosis]
    assert (status.diagnosis[0].object.kind, plan.warnings) == ("Service", None)
    assert (target_port(shop), shop.writes()) == (8080, 0)


def test_without_kinds_a_restore_leaves_a_service_alone_and_says_so(shop):
    served(shop, RESTART, SCALE, RESTORE)
    misdirect(shop)
    status = shop.open().reaches("Escalated")
    assert "Service web sends to port 8081, and its pods listen on 8080" in status.message
    assert ("restore.kinds" in status.model_dump_json(), status.attempts) == (True, [])


def test_a_broken_service_is_named_with_no_history_and_nothing_is_proposed_to_its_caller(shop):
    shop.api.create(manifests.proxied_service("store", targetPort=8081))
    shop.deploy("store", **LISTENING)
    shop.level(0, on="store")
    calling(shop, "web", "store")
    shop.allow(RESTART, SCALE, RESTORE_ALL)
    blamed = shop.open().until(lambda it: it.caused_by).caused_by
    status = shop.incident(blamed.incident).reaches("Escalated", "OutsideCause")
    assert (status.diagnosis[0].cause, status.diagnosis[0].object.name) == ("WrongPort", "store")
    assert "Service store sends to port 8081, and its pods listen on 8080" in status.message
    assert shop.api.find("Remediation") == []


@pytest.mark.contract
def test_a_deleted_service_is_made_again_with_its_cluster_ip(shop):
    served(shop, RESTART, RESTORE_ALL)
    before = shop.api.get("Service", "web")["spec"]
    breaks(shop, lambda: shop.api.delete("Service", "web"))
    restored(shop)
    assert shop.api.get("Service", "web")["spec"] == before


def test_a_harmless_release_beside_a_broken_service_stays(shop):
    served(shop, RESTORE_ALL, manifests.UNDO, policy={"verification": {"watch": "20s"}})
    changes(shop, release(shop, "web:2"))
    misdirect(shop)
    shop.change_policy(**PATIENT)
    restored(shop)
    assert (target_port(shop), shop.container()["image"]) == (8080, "web:2")


@pytest.mark.contract
def test_a_new_network_policy_is_removed_only_on_approval_and_made_again_if_that_fails(shop):
    served(shop, RESTORE_ALL | AUTOMATIC)
    breaks(shop, lambda: shop.api.create(network_policy("lockdown")))
    shop.change_policy(verification={"timeout": "3s"})
    plan = shop.open().proposal()
    plan.reaches("Proposed")
    assert plan.spec.warnings[0] == "It may let more traffic in, because it deletes NetworkPolicy lockdown"
    shop.lets_pass(2)
    assert plan.status.phase == "Proposed"
    plan.runs()
    assert plan.outcome().phase == "Failed"
    assert plan.until(lambda it: it.reverted)
    assert shop.api.get("NetworkPolicy", "lockdown")["spec"] == network_policy("lockdown")["spec"]


@only_simulated
def test_one_policy_that_breaks_forty_workloads_gives_one_proposal(shop):
    names, shop.patience = [f"web-{each}" for each in range(40)], 600
    for name in names:
        shop.api.create(manifests.proxied_service(name))
        shop.deploy(name, **LISTENING)
        shop.level(0, on=name)
    shop.allow(RESTART, RESTORE_ALL, **PATIENT)
    shop.until(lambda: [each.latest.verdict for each in shop.checkpoints()] == ["Good"] * 40, "the trials")
    shop.api.create(network_policy("lockdown"))
    shop.until(lambda: len(shop.checkpoints()) == 80, "the new states")
    for name in names:
        shop.level(1, on=name)
    incidents = [shop.open(name, on=name) for name in names]
    for each in incidents:
        each.until(lambda it: it.attempts or it.caused_by)
    (first,) = (each for each in incidents if each.status.attempts)
    first.proposal().runs()
    shop.lets_pass(1)
    for name in names:
        shop.level(0, on=name)
    assert {each.reaches("Resolved").phase for each in incidents} == {"Resolved"}
    assert (len(shop.api.find("Remediation")), shop.api.find("NetworkPolicy")) == (1, [])


@pytest.mark.contract
def test_an_autoscaler_that_was_just_capped_is_restored_and_not_scaled_over(shop):
    served(shop, SCALE, RESTORE_ALL, others=[manifests.autoscaler(1, 6)])
    breaks(shop, lambda: shop.api.patch("HorizontalPodAutoscaler", "web", {"spec": {"maxReplicas": 1}}))
    plan, _ = restored(shop)
    assert "autoscaler" in next(each.reason for each in plan.alternatives if each.action == "scale").lower()
    assert shop.api.get("HorizontalPodAutoscaler", "web")["spec"]["maxReplicas"] == 6


@pytest.mark.contract
def test_an_ingress_that_sends_to_no_port_is_changed_back(shop):
    served(shop, RESTART, RESTORE_ALL, others=[manifests.ingress("web")])
    breaks(shop, lambda: shop.api.patch("Ingress", "web", manifests.ingress("web", 80)))
    _, status = restored(shop)
    assert "Ingress web sends to port 80 of Service web, which has 8080" in [each.summary for each in status.diagnosis]
    assert shop.api.get("Ingress", "web")["spec"] == manifests.ingress("web")["spec"]


@pytest.mark.contract
def test_a_strategy_is_a_suspect_only_once_a_rollout_has_used_it(shop):
    served(shop, RESTORE_ALL, policy={"verification": {"watch": "20s"}})
    breaks(shop, lambda: shop.api.patch("Deployment", "web", {"spec": {"minReadySeconds": 1}}))
    incident = shop.open()
    assert incident.reaches("Escalated").attempts == []
    incident.delete()
    shop.change_policy(**PATIENT)
    shop.restart()
    shop.rolled_out()
    restored(shop, "again")
    assert "minReadySeconds" not in shop.spec()


def test_a_plan_is_withdrawn_if_its_object_changes_before_the_approval(shop):
    served(shop, RESTORE_ALL)
    misdirect(shop)
    plan = shop.open().proposal()
    shop.api.patch("Service", "web", {"spec": {"ports": [{"port": 8080, "targetPort": 8082, "protocol": "TCP"}]}})
    assert plan.approve().outcome().phase == "Withdrawn"
    assert target_port(shop) == 8082


def test_a_persons_own_repair_of_a_service_resolves_the_incident(shop):
    served(shop, RESTORE_ALL)
    misdirect(shop)
    plan = (incident := shop.open()).proposal()
    shop.api.patch("Service", "web", manifests.proxied_service("web"))
    plan.reaches("Withdrawn")
    shop.level(0)
    last = incident.reaches("Resolved", "Fixed").attempts[-1]
    assert (last.action, last.by, last.remediation) == ("restore", "kubectl", None)


@only_simulated
def test_an_object_that_changes_all_the_time_causes_few_writes(shop):
    served(shop, RESTORE_ALL)
    written = []
    shop.simulation.servers.api.watchers["Checkpoint"].append(written.append)
    for number in range(1800):
        shop.api.patch("Service", "web", {"spec": {"sessionAffinityConfig": {"clientIP": {"timeoutSeconds": number}}}})
        shop.lets_pass(2)
    assert 0 < len(written) < 200
    assert len(shop.checkpoints()) <= 12
