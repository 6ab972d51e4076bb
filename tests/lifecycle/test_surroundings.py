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


def calling(shop, name, callee, folder, is_in_its_settings):
    line = f"ERROR GET http://{callee}:8080/pay failed: connection refused"
    shop.log(log := folder / "log", line)
    config = {"NEXT_URL": f"http://{callee}:8080"} if is_in_its_settings else None
    shop.deploy(name, config=config, command=manifests.following(log))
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


@pytest.mark.parametrize("is_in_its_settings", [True, False])
def test_a_broken_service_is_named_with_no_history_and_nothing_is_proposed(shop, tmp_path, is_in_its_settings):
    shop.api.create(manifests.proxied_service("store", targetPort=8081))
    shop.deploy("store", **LISTENING)
    shop.level(0, on="store")
    calling(shop, "web", "store", tmp_path, is_in_its_settings)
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
    before, slower = shop.spec().get("strategy"), {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    breaks(shop, lambda: shop.api.patch("Deployment", "web", {"spec": {"strategy": slower}}))
    incident = shop.open()
    assert incident.reaches("Escalated").attempts == []
    incident.delete()
    shop.change_policy(**PATIENT)
    shop.restart()
    shop.rolled_out()
    restored(shop, "again")
    assert shop.spec().get("strategy") == before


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
@pytest.mark.parametrize("has_one_name", [True, False])
def test_objects_that_change_all_the_time_cause_few_writes(shop, has_one_name):
    served(shop, RESTORE_ALL)
    written = []
    shop.simulation.servers.api.watchers["Checkpoint"].append(written.append)
    for number in range(900):
        policy = network_policy("run" if has_one_name else f"run-{number}", ingress=[{"ports": [{"port": number}]}])
        shop.api.create(policy)
        shop.lets_pass(2)
        shop.api.delete("NetworkPolicy", policy["metadata"]["name"])
        shop.lets_pass(2)
    assert 0 < len(written) < 200
    assert len(shop.checkpoints()) <= 12


@only_simulated
@pytest.mark.parametrize(
    "template",
    [{"metadata": {}}, manifests.workload(resources={"limits": {"memory": "512MB"}})["spec"]["template"], {"spec": 1}],
)
def test_a_malformed_rollout_costs_only_itself(shop, template):
    served(shop, RESTORE_ALL)
    rollout = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": {"name": "other"}}
    shop.api.create(rollout | {"spec": {"template": template}})
    misdirect(shop)
    restored(shop)


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_revert_deletes_only_the_copy_that_twiceshy_made(shop, is_replaced):
    served(shop, RESTORE_ALL)
    breaks(shop, lambda: shop.api.delete("Service", "web"))
    shop.change_policy(verification={"timeout": "8s"})
    plan = shop.open().proposal().runs()
    if is_replaced:
        spec = shop.api.get("Service", "web")["spec"]
        shop.api.delete("Service", "web")
        shop.api.create(manifests.proxied_service("web") | {"spec": spec})
    plan.outcome()
    assert len(shop.api.find("Service")) == is_replaced


def test_a_revert_that_is_asked_for_warns_as_a_restore_does(shop):
    served(shop, RESTORE_ALL, others=[network_policy("open", ingress=[{}])])
    breaks(shop, lambda: shop.api.delete("NetworkPolicy", "open"))
    revert = (incident := shop.open()).revert_of(incident.fixed())
    assert revert.spec.warnings[0] == "It may let more traffic in, because it deletes NetworkPolicy open"


ONLY_WEB = PATIENT | {"selector": {"matchLabels": {"app": "web"}}}
WARNED = {
    "It takes HorizontalPodAutoscaler web away from Deployment other": (
        manifests.autoscaler(1, 6),
        {"scaleTargetRef": {"name": "other"}},
    ),
    "NetworkPolicy all also belongs to Deployment other, which the policy does not select": (
        network_policy("all", ingress=[{}]),
        {"ingress": [{"ports": [{"port": 1}]}]},
    ),
    "It may let more traffic in, because it changes Service front": (
        manifests.proxied_service("web") | {"metadata": {"name": "front"}},
        {"externalIPs": ["192.0.2.1"]},
    ),
}


@pytest.mark.parametrize("warning", WARNED)
def test_what_touches_other_workloads_or_the_outside_is_never_automatic(shop, warning):
    obj, spec = WARNED[warning]
    shop.deploy("other")
    served(shop, RESTORE_ALL | AUTOMATIC, others=[obj], policy=ONLY_WEB)
    breaks(shop, lambda: shop.api.patch(obj["kind"], obj["metadata"]["name"], {"spec": spec}))
    plan = (incident := shop.open()).proposal()
    assert incident.until(lambda it: it.phase != "Investigating").phase == "AwaitingApproval"
    assert warning in plan.spec.warnings
    assert [each.name for each in plan.spec.shared_with or ()] == ["other"] * ("other" in warning)
    shop.fix(plan)


BESIDE_A_RELEASE = {
    "a label": lambda shop: shop.api.patch("Service", "web", {"metadata": {"labels": {"chart": "web-2"}}}),
    "a secret": lambda shop: shop.api.patch(
        "Ingress", "web", {"metadata": {"annotations": {"a/auth-secret": "basic"}}}
    ),
    "an allowance": lambda shop: shop.api.create(network_policy("more", ingress=[{"ports": [{"port": 9404}]}])),
}


@pytest.mark.parametrize("change", BESIDE_A_RELEASE.values(), ids=BESIDE_A_RELEASE)
def test_what_came_with_a_bad_release_does_not_get_in_the_way_of_its_restore(shop, change):
    served(shop, RESTORE_ALL, others=[manifests.ingress("web"), network_policy("open", ingress=[{}])])
    breaks(shop, lambda: (release(shop, "web:2")(), change(shop)))
    plan, _ = restored(shop)
    assert ([each.kind for each in plan.changes], shop.container()["image"]) == (["Deployment"], "web:1")


@only_simulated
def test_a_kind_that_the_operator_may_not_write_costs_only_itself(shop):
    shop.simulation.servers.api.withheld.add("services")
    served(shop, RESTORE_ALL)
    breaks(
        shop,
        lambda: (release(shop, "web:2")(), shop.api.patch("Service", "web", {"spec": {"sessionAffinity": "ClientIP"}})),
    )
    plan, _ = restored(shop)
    assert ("may not write" in plan.left_in_place[0], shop.container()["image"]) == (True, "web:1")


def named(name, **spec):
    return manifests.proxied_service("web") | {"metadata": {"name": name}, "spec": {"selector": {"app": "web"}} | spec}


HEALTHY = {
    "an alias": (named("db", externalName="db.example.com", selector={"app": "db"}), "postgres://db:5432/x"),
    "another namespace": (named("payments", ports=[{"port": 8080}]), "redis://redis.payments:6379"),
    "metrics": (named("web-metrics", ports=[{"port": 9404, "targetPort": 9404}]), ""),
}


@only_simulated
@pytest.mark.parametrize(("service", "address"), HEALTHY.values(), ids=HEALTHY)
def test_an_ordinary_setup_is_not_called_broken(shop, service, address):
    for each in (manifests.proxied_service("web"), service):
        shop.api.create(each)
    shop.deploy(config={"STORE_URL": address}, **LISTENING)
    shop.allow(RESTART)
    shop.level(1)
    assert shop.open().until(lambda it: it.diagnosis).evidence.breaks is None


@only_simulated
@pytest.mark.parametrize("is_from_an_earlier_release", [False, True])
def test_a_break_that_was_there_while_it_ran_well_stays_usual(shop, is_from_an_earlier_release):
    served(shop, RESTART, others=[network_policy("deny")])
    if is_from_an_earlier_release:
        shop.api.patch("Checkpoint", shop.checkpoints()[0].name, {"status": {"usual": {"breaks": None}}})
        shop.change_policy(verification={"watch": "6s"})
    shop.lets_pass(4000)
    shop.api.create(network_policy("metrics", ingress=[{"ports": [{"port": 9404}]}]))
    shop.lets_pass(600)
    shop.level(1)
    assert shop.open().until(lambda it: it.diagnosis).evidence.breaks is None


def test_a_new_service_is_not_deleted_for_its_timing_alone(shop):
    served(shop, RESTART, RESTORE_ALL)
    breaks(shop, lambda: shop.api.create(manifests.proxied_service("web") | {"metadata": {"name": "partner"}}))
    assert shop.open().proposal().spec.action == "restart"


@only_simulated
def test_an_http_route_that_names_its_own_namespace_is_restored(shop):
    def route(port):
        spec = {"rules": [{"backendRefs": [{"name": "web", "namespace": shop.namespace, "port": port}]}]}
        return {
            "apiVersion": "gateway.networking.k8s.io/v1",
            "kind": "HTTPRoute",
            "metadata": {"name": "web"},
            "spec": spec,
        }

    served(shop, RESTORE_ALL, others=[route(8080)])
    breaks(shop, lambda: shop.api.patch("HTTPRoute", "web", route(80)))
    restored(shop)
    assert shop.api.get("HTTPRoute", "web")["spec"] == route(8080)["spec"]
