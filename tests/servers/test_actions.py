import pytest

from support import foreign
from support.manifests import CRASH, MORE_MEMORY, RESTART, SCALE, SMALLER_POOL, UNDO, autoscaler, env, patch, signal


def names(pods):
    return {pod["metadata"]["name"] for pod in pods}


@pytest.mark.essential
def test_restart_replaces_the_pods_and_the_incident_resolves(shop):
    incident = shop.trouble(RESTART)
    before, plan = names(shop.pods()), incident.proposal()
    assert shop.writes() == 0

    shop.fix(plan)

    assert names(shop.pods()).isdisjoint(before)
    status = incident.reaches("Resolved", "Fixed")
    assert [moment.reason for moment in status.timeline] == [
        *("Opened", "Investigating", "AwaitingApproval", "Approved", "Remediating", "Verified", "Watching", "Resolved")
    ]
    shop.kubectl("wait", "--for=condition=Ready", "incident/trouble", f"remediation/{plan.name}", "--timeout=1s")
    assert {"AwaitingApproval", "Executing", "Verified"} <= {event["reason"] for event in shop.api.find("Event")}
    assert "finalizers" not in plan.raw["metadata"]


@pytest.mark.essential
def test_scale_stops_at_its_cap(shop):
    plan = shop.trouble({**SCALE, "scale": {"by": 5, "max": 2}}).proposal()
    shop.fix(plan)
    assert len(shop.pods()) == shop.spec()["replicas"] == 2


@pytest.mark.essential
def test_config_map_keys_are_set_and_bumped_and_the_pods_are_rolled(shop):
    plan = shop.trouble(patch("tune", configMap="web", set={"POOL": "10"}, bump=["GENERATION"])).proposal()
    before = names(shop.pods())
    fresh, pool = plan.spec.changes
    assert (pool.path, pool.from_, pool.to) == (["data", "POOL"], "40", "10")

    shop.fix(plan)

    assert shop.config() == {"POOL": "10", "GENERATION": fresh.to}
    assert names(shop.pods()).isdisjoint(before)


def test_container_env_is_set_and_the_rest_is_kept(shop):
    shop.deploy(env=env(KEEP="me", CHECK="on"))
    shop.allow(patch("check-off", container="app", set={"CHECK": "off", "NEW": "1"}))
    shop.level(1)
    shop.fix(shop.open().proposal())
    assert shop.container()["env"] == env(KEEP="me", CHECK="off", NEW="1")


def test_one_field_of_a_file_is_patched_and_its_comments_stay(shop):
    text = "# Owned by checkout\nflags:\n  search: {on: true}  # since May\n  other: true\n"
    shop.deploy(config={"flags.yaml": text})
    shop.allow(patch("search-off", configMap="web", file="flags.yaml", set={"flags.search.on": "false"}))
    shop.level(1)
    shop.fix(shop.open().proposal())
    assert shop.config() == {"flags.yaml": text.replace("on: true", "on: false")}


@pytest.mark.essential
def test_resources_are_raised_up_to_the_cap(shop):
    shop.deploy(resources={"limits": {"memory": "128Mi"}, "requests": {"memory": "64Mi"}})
    shop.allow(MORE_MEMORY)
    shop.level(1)
    shop.fix(shop.open().proposal())
    assert shop.container()["resources"] == {"limits": {"memory": "160Mi"}, "requests": {"memory": "64Mi"}}


def test_what_the_quota_has_no_room_for_is_ruled_out(shop):
    shop.deploy(resources={"limits": {"memory": "128Mi"}})
    shop.kubectl("create", "quota", "small", "--hard=limits.memory=140Mi")
    shop.kubectl("wait", "quota/small", r"--for=jsonpath={.status.used.limits\.memory}=128Mi")
    shop.allow(MORE_MEMORY, SCALE)
    shop.level(1)
    status = shop.open().reaches("Escalated", "NoActionLeft")
    assert ["ResourceQuota small has 12Mi left" in each.reason for each in status.alternatives] == [True, True]


@pytest.mark.essential
def test_a_breach_after_a_rollout_ranks_the_undo_first_with_no_memory(shop):
    shop.deploy()
    shop.release(image="web:2")
    shop.rolled_out()
    shop.allow(RESTART, SCALE, SMALLER_POOL, UNDO)
    shop.level(1)
    incident = shop.open()
    plan = incident.proposal()

    assert (plan.spec.action, plan.spec.without_memory) == ("undo", "undo")
    assert plan.spec.changes[0].diff == ["containers.app.image web:2 -> web:1"]
    assert incident.status.diagnosis[0].cause == "BadRelease"
    shop.fix(plan)
    assert shop.container()["image"] == "web:1"


def test_restart_then_undo_reaches_the_good_image(shop):
    shop.deploy()
    shop.release(image="web:2")
    shop.rolled_out()
    shop.kubectl("rollout", "restart", "deployment/web")
    shop.rolled_out()
    shop.allow(RESTART, UNDO, verification={"timeout": "1s"})
    shop.level(1)
    incident = shop.open()
    incident.proposal()
    incident.annotate(propose="restart")
    assert incident.proposal(2).runs().outcome().phase == "Failed"

    incident.proposal(3).runs()

    assert shop.container()["image"] == "web:1"


@pytest.mark.parametrize("kind", ["StatefulSet", "DaemonSet"])
def test_a_crashing_release_of_another_kind_is_undone(shop, kind):
    """The StatefulSet would wait for ever on its broken pod."""
    shop.deploy(kind=kind)
    shop.release(kind=kind, image="web:2", command=CRASH)
    shop.container_shows(lambda it: it["restartCount"] > 0)
    shop.allow(RESTART, UNDO, signals=[])
    incident = shop.open(kind=kind)
    plan = incident.proposal()
    assert plan.spec.action == "undo"

    plan.approve()

    incident.reaches("Resolved", "Fixed")
    assert [pod["spec"]["containers"][0]["image"] for pod in shop.pods()] == ["web:1"]


@pytest.mark.parametrize(
    ("kind", "spec", "reason"),
    [
        ("Deployment", {"paused": True}, "paused"),
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete", "rollingUpdate": None}}, "OnDelete"),
        ("StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 1}}}, "partitioned"),
    ],
)
def test_a_workload_that_would_not_roll_is_not_restarted(shop, kind, spec, reason):
    shop.deploy(kind=kind)
    shop.api.patch(kind, "web", {"spec": spec})
    shop.allow(RESTART)
    shop.level(1)
    assert reason in shop.open(kind=kind).reaches("Escalated", "NoActionLeft").message


def test_with_keda_scaling_is_ruled_out_and_its_hpa_is_left_alone(shop):
    foreign.define(shop.stack, "ScaledObject", "keda.sh")
    kind = {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject"}
    shop.api.create({**kind, "metadata": {"name": "queue"}, "spec": {"scaleTargetRef": {"name": "web"}}})
    spec = shop.trouble(SCALE, RESTART).proposal().spec
    assert spec.action == "restart"
    assert "raise minReplicaCount of ScaledObject queue" in spec.alternatives[0].reason


def test_an_hpa_that_another_controller_owns_is_left_alone(shop):
    parent = shop.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "parent"}})
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "parent", "uid": parent["metadata"]["uid"]}
    shop.api.create(autoscaler(1, 10, ownerReferences=[owner | {"controller": True}]))
    assert "ConfigMap parent owns its autoscaler" in shop.trouble(SCALE).reaches("Escalated", "NoActionLeft").message


def test_readings_do_not_count_while_the_range_holds_data_from_before(shop):
    ranged = signal("errors")
    ranged["query"] = f"min_over_time({ranged['query']}[3s])"
    plan = shop.trouble(SCALE, signals=[ranged]).proposal()
    shop.fix(plan)
    status = plan.status
    assert (status.progress.counts_from - status.intent.at).total_seconds() >= 3
    assert status.ended_at > status.progress.counts_from
