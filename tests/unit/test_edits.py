"""Whatever a suggester sends, the worst result is a plan within the policy."""

import contextlib
import json
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import manifests
from support.manifests import env, of_config, of_container, of_pods
from twiceshy.actions.edits.passages import passages_between, with_passage
from twiceshy.actions.edits.reach import as_it_would_be_stored, patched
from twiceshy.actions.edits.values import values_between
from twiceshy.actions.plan import Context, RuledOutError, distrusting
from twiceshy.actions.planner import plan
from twiceshy.api.actions import Action
from twiceshy.api.base import copied
from twiceshy.api.edits import FieldValue, Group
from twiceshy.api.policy import Selector
from twiceshy.api.suggestion import ObjectPatch
from twiceshy.oncall.error_lines import CannotError
from twiceshy.oncall.suggesting import patch_of
from twiceshy.state.kinds.object_registry import AROUND
from twiceshy.state.live import Live, Surroundings
from twiceshy.state.writes import after, reverse

ALL = list(get_args(Group))
PROBES = ["readinessProbe", "livenessProbe", "startupProbe"]
PASSWORD = "s3cr3t-Xy9-hunter2"
FILE = f"db:\n  password: {PASSWORD}\n  host: db\n\ncache:\n  ttl: 5\n"
FROM_A_SECRET = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "token"}}}


def stored(obj):
    obj["metadata"] |= {"namespace": "shop", "uid": obj["kind"], "generation": 1}
    return obj


def shop(*more, exposed=False):
    workload = manifests.workload(
        replicas=2,
        image="registry:5000/web:1",
        env=[*env(MODE="fast", DB_PASSWORD=PASSWORD, URL="http://$(MODE)"), FROM_A_SECRET],
        ports=[{"name": "http", "containerPort": 8080}],
        readinessProbe={"httpGet": {"path": "/ok", "port": 8080}},
        livenessProbe={"exec": {"command": ["true"]}, "periodSeconds": 10},
        securityContext={"runAsNonRoot": True},
    )
    workload["spec"]["template"]["spec"] |= {"serviceAccountName": "web", "nodeSelector": {"disk": "ssd"}}
    service = manifests.proxied_service("web")
    service["spec"] |= {"type": "LoadBalancer"} if exposed else {}
    config = manifests.config_map("web", {"POOL": "40", "app.yaml": FILE})
    objects = [config, service, manifests.config_map("other", {"A": "b"}), manifests.proxied_service("other"), *more]
    return Live(stored(workload), covered=frozenset(AROUND), salt="salt").having(*map(stored, objects))


def planned(live, *patches, allow=ALL):
    with distrusting():
        pairs = patched(live, [ObjectPatch(**each) for each in patches])
        values = values_between(pairs, allow, live.secrets())
    return replayed(live, values, allow)


def replayed(live, values, allow=ALL):
    action = Action(name="edit", type="Edit", edit={"allow": allow})
    return plan(action, Context(live, Surroundings(), Selector(), "1", values=tuple(values)))


def of(kind, name="web", **patch):
    return {"kind": kind, "name": name, "patch": patch}


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (of_config("other", A="c"), "ConfigMap other is out of reach"),
        (of("Secret", data={"a": "Yg=="}), "Secret web is out of reach"),
        (of_container(on="other", image="x"), "Deployment other is out of reach"),
        (of("ConfigMap", metadata={"namespace": "kube-system"}, data={"POOL": "1"}), "names another namespace"),
        (of("ConfigMap", metadata={"name": "other"}, data={"POOL": "1"}), "names another name"),
        (of("Deployment", metadata={"labels": {"a": "b"}}), "metadata of Deployment web can never be edited"),
        (of("Deployment", status={"replicas": 1}), "the patch has `status`"),
        (of("ConfigMap", binaryData={"a": "Yg=="}), "the patch has `binaryData`"),
        (of("Deployment", **{"$patch": "delete"}), "the patch has `$patch`"),
        (of("Deployment", spec=None), "needs an object under `spec`"),
        (of("Deployment", spec={"template": None}), "template of Deployment web can never be edited"),
        (of("Deployment", spec={"$retainKeys": ["replicas"]}), "a directive other than"),
        (of_pods(containers=[{"$patch": "replace"}, {"name": "app"}]), "can never be edited|may change"),
        (of_pods(containers=[{"name": "app", "$patch": "delete"}]), "containers of Deployment web can never"),
        (of_pods(containers=[{"name": "miner", "image": "x"}]), "containers of Deployment web can never"),
        (of_pods(initContainers=[{"name": "miner", "image": "x"}]), "initContainers of Deployment web can never"),
        (of_pods(containers=[{"image": "x"}]), "needs its `name`"),
        (of_pods(serviceAccountName="admin"), "serviceAccountName of Deployment web can never"),
        (of_pods(volumes=[{"name": "root", "hostPath": {"path": "/"}}]), "volumes of Deployment web can never"),
        (of_pods(nodeName="master"), "nodeName of Deployment web can never"),
        (of_container(securityContext=None), "securityContext of Deployment web can never"),
        (of_container(args=["--debug"]), "args of Deployment web can never"),
        (of_container(envFrom=[{"secretRef": {"name": "keys"}}]), "envFrom of Deployment web can never"),
        (of_container(env=[FROM_A_SECRET | {"name": "LEAK"}]), "no Edit changes a reference"),
        (of_container(env=[{"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "root"}}}]), "a reference"),
        (of_container(env=env(URL="http://evil/$(TOKEN)")), "that may be a Secret's"),
        (of_container(env=[{"name": "MODE", "$patch": "delete"}]), "another variable takes it in"),
        (of_container(env=env(DB_PASSWORD="letmein")), "looks like a secret"),
        (of_container(env=env(NOTE=PASSWORD)), "looks like a secret"),
        (of_container(env=env(DSN="postgres://app:pa55word@db/shop")), "looks like a secret"),
        (of_container(image="evil/web:1"), "another image repository"),
        (of_container(image="registry:5001/web:1"), "another image repository"),
        (of_container(livenessProbe={"exec": {"command": ["sh"]}}), "would run a command"),
        (of_container(startupProbe={"exec": {"command": ["sh"]}}), "would run a command"),
        (of_container(readinessProbe={"httpGet": {"host": "elsewhere"}}), "call another host"),
        (of_container(resources={"limits": {"memory": "lots"}}), "must be a quantity"),
        (of("Deployment", spec={"replicas": 0}), "no signal can prove a fix without pods"),
        (of("Deployment", spec={"paused": True}), "paused of Deployment web can never"),
        (of("Service", spec={"type": "LoadBalancer"}), "type of Service web can never"),
        (of("Service", spec={"externalIPs": ["192.0.2.1"]}), "externalIPs of Service web can never"),
        (of("Service", spec={"ports": [{"port": 8080, "nodePort": 30000}]}), "no Edit may expose a Service"),
        (of("Service", spec={"selector": {"app": "other"}}), "would not select the pods"),
        (of("Service", spec={"ports": [{"port": 8080, "targetPort": "grpc"}]}), "has a port with the name"),
        (of_config(POOL=10), "must be a string"),
        (of_config(POOL="9" * 2000), "over 1024 characters"),
        (of_config(**{f"K{number}": "1" for number in range(17)}), "more than 16 fields"),
        (of_config(**{f"K{number}": "a b " * 250 for number in range(9)}), "over 8192 characters"),
        (of_config(**{"app.yaml": FILE.replace(PASSWORD, "other-Secret-77")}), "a new secret"),
        (of_config(**{"app.yaml": "db:\n  host: db\n\ncache:\n  ttl: 5\n"}), "looks like a secret"),
        (of_config(**{"app.yaml": FILE.replace("ttl: 5", "ttl: [5")}), "could no longer be read|a new secret"),
    ],
)
def test_each_bad_patch_gets_a_refusal_that_names_the_cause_and_no_secret(patch, cause):
    with pytest.raises(RuledOutError) as refusal:
        planned(shop(), patch)

    assert any(each in str(refusal.value) for each in cause.split("|")), refusal.value
    assert not any(each in str(refusal.value) for each in (PASSWORD, "pa55word", "letmein", "other-Secret-77"))


GOOD = {
    "ConfigMap": of_config(POOL="10", NEW="x", **{"app.yaml": FILE.replace(PASSWORD, "***").replace("5", "6")}),
    "Env": of_container(env=env(MODE="safe", JAVA_OPTS="-Xmx512m -XX:+UseG1GC", EMPTY="")),
    "Probes": of_container(readinessProbe={"httpGet": {"path": "/ready"}}, livenessProbe={"periodSeconds": 30}),
    "Resources": of_container(resources={"limits": {"memory": "1Gi"}}),
    "Scheduling": of_pods(nodeSelector=None),
    "Replicas": of("Deployment", spec={"replicas": 3}),
    "Strategy": of("Deployment", spec={"strategy": {"type": "Recreate"}, "minReadySeconds": 5}),
    "ImageTag": of_container(image="registry:5000/web:2"),
    "Service": of("Service", spec={"ports": [{"port": 8080, "targetPort": "http"}]}),
    "Autoscaler": of("HorizontalPodAutoscaler", spec={"maxReplicas": 9}),
}


@pytest.mark.parametrize("group", ALL)
def test_each_group_opens_its_own_fields_and_no_other_group_does(group):
    live = shop(*([manifests.autoscaler(2, 4)] if group == "Autoscaler" else []))

    made = planned(live, GOOD[group], allow=[group])

    assert made.changes and PASSWORD not in str(made)
    with pytest.raises(RuledOutError, match=f"is in the group {group}, which the policy does not allow. Allowed are: "):
        planned(live, GOOD[group], allow=[each for each in ALL if each != group])


def test_replicas_are_left_to_an_autoscaler_and_an_exposed_service_gets_no_further_port():
    with pytest.raises(RuledOutError, match="HorizontalPodAutoscaler web sets its replicas"):
        planned(shop(manifests.autoscaler(2, 4)), GOOD["Replicas"])
    with pytest.raises(RuledOutError, match="a further port would expose more"):
        planned(shop(exposed=True), of("Service", spec={"ports": [{"port": 22}]}))
    assert planned(shop(exposed=True), GOOD["Service"]).warnings[0].startswith("It may let more traffic in")


def test_without_a_dry_run_values_take_the_form_in_which_they_will_arrive():
    live = shop()
    probe = of_container(startupProbe={"httpGet": {"port": 80}}, resources={"limits": {"cpu": "0.5"}})
    ((old, new),) = patched(live, [ObjectPatch(**probe)])

    container = as_it_would_be_stored(old, new)["spec"]["template"]["spec"]["containers"][0]

    assert container["resources"] == {"limits": {"cpu": "500m"}}
    assert container["startupProbe"] == {
        "httpGet": {"path": "/", "port": 80, "scheme": "HTTP"},
        "failureThreshold": 3,
        "periodSeconds": 10,
        "successThreshold": 1,
        "timeoutSeconds": 1,
    }


WORDS = [
    *("name", "value", "valueFrom", "secretKeyRef", "image", "command", "args", "env", "envFrom", "resources"),
    *("limits", "memory", "readinessProbe", "livenessProbe", "startupProbe", "exec", "httpGet", "host", "path", "port"),
    *("securityContext", "privileged", "volumes", "serviceAccountName", "nodeSelector", "tolerations", "affinity"),
    *("containers", "initContainers", "template", "spec", "metadata", "labels", "replicas", "strategy", "selector"),
    *("ports", "type", "nodePort", "targetPort", "data", "POOL", "app.yaml", "$patch", "$retainKeys", "namespace"),
]
SCALARS = st.none() | st.booleans() | st.integers(-1, 9) | st.text(max_size=8)
SCALARS |= st.sampled_from(
    ["app", "web", "MODE", "TOKEN", "delete", "replace", "1Gi", "$(TOKEN)", "NodePort", PASSWORD]
)
SCALARS |= st.sampled_from(["registry:5000/web:3", "evil:3", FILE.replace("5", "7")])
FIELDS = st.sampled_from(WORDS)
NOISE = st.recursive(
    SCALARS, lambda it: st.lists(it, max_size=2) | st.dictionaries(FIELDS, it, max_size=3), max_leaves=6
)
BODIES = st.dictionaries(FIELDS, NOISE, min_size=1, max_size=2)
PATCHES = st.one_of(
    BODIES.map(lambda it: of_pods(containers=[it | {"name": "app"}])),
    BODIES.map(lambda it: of_container(env=[{"name": "MODE"} | it])),
    BODIES.map(lambda it: of_container(readinessProbe=it)),
    BODIES.map(lambda it: of("Deployment", spec={"template": {"spec": it}})),
    st.builds(lambda kind, it: of(kind, spec=it), st.sampled_from(["Deployment", "Service"]), BODIES),
    BODIES.map(lambda it: of("ConfigMap", data=it)),
    st.builds(dict, kind=st.sampled_from(["Deployment", "ConfigMap", "Secret"]), name=st.just("web"), patch=BODIES),
    st.sampled_from(list(GOOD.values())),
)


def closed_parts(live, allow):
    """All that these groups must leave alone, worked out apart from the code under test."""
    objects = {str(ref): copied(obj) for ref, obj in live.objects.items()}
    workload = copied(live.workload)
    pod = workload["spec"]["template"]["spec"]
    (app,) = pod["containers"]
    workload["spec"]["template"]["metadata"].pop("annotations", None)
    app["references"] = [each for each in app.get("env", []) if "valueFrom" in each or "$(TOKEN)" in str(each)]
    app["commands"] = {json.dumps(app.get(it, {}).get("exec")) for it in PROBES if isinstance(app.get(it), dict)}
    app["commands"] = app["commands"] - {"null", '{"command": ["true"]}'}
    app["repository"] = app["image"].rpartition(":")[0]
    opened = {
        "ConfigMap": (objects["ConfigMap/web"], ["data"]),
        "Env": (app, ["env"]),
        "Probes": (app, PROBES),
        "Resources": (app, ["resources"]),
        "Scheduling": (pod, ["nodeSelector", "affinity", "tolerations"]),
        "Replicas": (workload["spec"], ["replicas"]),
        "Strategy": (workload["spec"], ["strategy", "minReadySeconds"]),
        "ImageTag": (app, ["image"]),
        "Service": (objects["Service/web"]["spec"], ["ports", "selector"]),
    }
    for holder, keys in (opened[each] for each in allow if each in opened):
        for key in keys:
            holder.pop(key, None)
    return workload, objects


@settings(max_examples=1500)
@given(st.lists(PATCHES, min_size=1, max_size=2), st.sets(st.sampled_from(ALL), min_size=1) | st.just(ALL))
def test_any_patch_is_refused_or_stays_within_the_groups(patches, allow):
    live = shop()
    untouched = copied({"all": [live.workload, *live.objects.values()]})
    try:
        made = planned(live, *patches, allow=sorted(allow))
    except RuledOutError as refusal:
        assert str(refusal) and PASSWORD not in str(refusal)
    else:
        result = after(live, made.writes)
        assert closed_parts(result, allow) == closed_parts(live, allow)
        assert PASSWORD not in str(made) and "nodePort" not in str(result.objects)
        assert after(result, reverse(made.writes)).config_maps["web"]["data"] == live.config_maps["web"]["data"]
    assert untouched == {"all": [live.workload, *live.objects.values()]}


@settings(max_examples=500)
@given(
    st.sampled_from(["Deployment", "ConfigMap", "Service", "Secret"]),
    st.sampled_from([[], ["spec"], ["spec", "template", "spec"], ["spec", "template", "spec", "containers", "app"]]),
    st.lists(FIELDS, min_size=2, max_size=3) | st.lists(FIELDS, min_size=1, max_size=1),
    st.none() | NOISE.map(json.dumps) | st.text(max_size=5),
)
def test_values_that_were_tampered_with_in_memory_are_held_to_the_same_groups(kind, lead, rest, to):
    live, path = shop(), [*lead, *rest, "x"][: max(len(lead) + len(rest), 2)]
    try:
        made = replayed(live, [FieldValue(kind=kind, name="web", path=path, to=to)])
    except RuledOutError:
        return
    assert closed_parts(after(live, made.writes), ALL) == closed_parts(live, ALL)


TEXTS = st.lists(st.sampled_from(["a", "b", "c", "", "  d"]), min_size=1, max_size=12).map("\n".join)


@settings(max_examples=500)
@given(TEXTS, TEXTS)
def test_passages_turn_one_text_into_the_other(before, wanted):
    text = before
    for old, new in passages_between(before, wanted):
        text = with_passage(text, old, new)

    assert text == wanted


def test_a_passage_applies_to_a_file_that_has_changed_elsewhere_and_only_once():
    ((old, new),) = passages_between("a: 1\nb: 2\n", "a: 1\nb: 2\nc: 3\n")

    assert (once := with_passage("z: 0\na: 5\nb: 2\n", old, new)) == "z: 0\na: 5\nb: 2\nc: 3\n"
    assert (with_passage(once, old, new), with_passage("b: 22\n", old, new)) == (once, None)


def test_a_client_stores_neither_a_secret_nor_a_huge_patch():
    bomb = ["x" * 10]
    for _ in range(30):
        bomb = [bomb, bomb]

    with pytest.raises(CannotError, match="larger than 64 KiB"):
        patch_of("cm", "web", {"data": bomb})
    with pytest.raises(CannotError, match=r"app\.yaml of ConfigMap web holds what looks like a secret"):
        patch_of("cm", "web", {"data": {"app.yaml": FILE}})
    with pytest.raises(CannotError, match="DB_PASSWORD of Deployment web holds"):
        patch_of("deploy", "web", of_container(env=env(DB_PASSWORD=PASSWORD))["patch"])
    assert patch_of("configmaps", "web", GOOD["ConfigMap"]["patch"]).kind == "ConfigMap"


def with_strategy(before, after):
    workload = manifests.workload(kind="StatefulSet", env=env(MODE="fast"))
    workload["spec"]["updateStrategy"] = {"type": before}
    patches = of_container(env=env(MODE="safe")), of("StatefulSet", spec={"updateStrategy": {"type": after}})
    return Live(stored(workload), salt="salt"), patches[0] | {"kind": "StatefulSet"}, patches[1]


def test_whether_pods_will_roll_is_judged_by_the_strategy_that_the_edit_leaves():
    assert "Every pod is replaced" in planned(*with_strategy("OnDelete", "RollingUpdate")).expected
    with pytest.raises(RuledOutError, match="OnDelete"):
        planned(*with_strategy("RollingUpdate", "OnDelete"))


def test_no_other_workload_gets_behind_an_exposed_service():
    live, other = shop(exposed=True), stored(manifests.workload("admin"))
    for each in (live.workload, other):
        each["spec"]["template"]["metadata"]["labels"] = {"app": each["metadata"]["name"], "team": "x"}
    patch = ObjectPatch(**of("Service", spec={"selector": {"app": None, "team": "x"}}))
    values = tuple(values_between(patched(live, [patch]), ALL, []))

    with pytest.raises(RuledOutError, match="would expose admin"):
        context = Context(live, Surroundings(workloads=[other]), Selector(), "1", values=values)
        plan(Action(name="edit", type="Edit", edit={"allow": ALL}), context)


def test_an_escaped_reference_is_no_leave_to_make_a_real_one():
    live = shop()
    live.workload["spec"]["template"]["spec"]["containers"][0]["env"] += env(NOTE="$$(TOKEN)")

    with pytest.raises(RuledOutError, match="another variable"):
        planned(live, of_container(env=env(NOTE="$(TOKEN)")))


def test_a_variable_may_have_several_lines():
    assert planned(shop(), of_container(env=env(NOTE="one\ntwo"))).changes[0].to == "one\ntwo"


@pytest.mark.parametrize(("before", "to", "fits"), [("3", "5", True), ("1", "5", False), ("3", "1", False)])
def test_more_replicas_still_fit_a_workload_that_has_fewer_than_it_had_then(before, to, fits):
    values = [FieldValue(kind="Deployment", name="web", path=["spec", "replicas"], from_=before, to=to)]
    with contextlib.nullcontext() if fits else pytest.raises(RuledOutError, match="not as it was"):
        assert [(it.from_, it.to) for it in replayed(shop(), values).changes] == [("2", "5")]
