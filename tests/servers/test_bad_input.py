import pytest

from support import manifests
from support.manifests import RESTART, SCALE, patch, policy, signal
from twiceshy.clients.cluster.api import ApiError
from twiceshy.sandbox.client import until
from twiceshy.sandbox.control_plane import OPERATOR
from twiceshy.sandbox.failure import SandboxError
from twiceshy.sandbox.stack import SHIPPED


def more(memory):
    return {"name": "more", "type": "Resources", "resources": {"memory": {"by": memory, "max": "1Gi"}}}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (manifests.incident(summary=""), "spec.summary"),
        (manifests.incident(summary="x" * 3000), "spec.summary"),
        (manifests.incident(kind="Pod"), "spec.target.kind"),
        (manifests.incident(on="other/web"), "spec.target.name"),
        (policy(selector=None), "spec.selector: Required"),
        (policy({"name": "x", "type": "Exec"}), r"spec.actions\[0\].type"),
        (policy({"name": "x", "type": "Scale"}), "scale goes with type Scale"),
        (policy(RESTART, RESTART), r"spec.actions\[1\]: Duplicate"),
        (policy(patch("x", configMap="a", container="b", set={"A": "1"})), "exactly one of configMap and container"),
        (policy(patch("x", configMap="a")), "at least one key"),
        (policy(more("64MB")), "resources.memory.by"),
        (policy(more(-1)), "resources.memory.by"),
        (policy(signals=[signal("x", healthy={})]), "set below, above or both"),
        (policy(signals=[signal("ready")]), "ready is the built-in signal"),
        (policy(verification={"interval": "0s"}), "interval must be at least 1s"),
        (policy(verification={"watch": "soon"}), "spec.verification.watch"),
        (policy(limits={"attempts": 0}), "spec.limits.attempts"),
    ],
)
def test_a_wrong_resource_is_refused_naming_the_field(shop, body, field):
    with pytest.raises(ApiError, match=field):
        shop.api.create(body)


def test_kubectl_names_a_misspelt_field_and_the_target_cannot_change(shop):
    text = "{apiVersion: twiceshy.io/v1alpha1, kind: Incident, metadata: {name: x}, spec: {summary: x, taget: {}}}"
    with pytest.raises(SandboxError, match=r'unknown field "spec.taget"'):
        shop.kubectl("apply", "-f-", stdin=f"---\n{text}")
    shop.open()
    with pytest.raises(ApiError, match="target is immutable"):
        shop.api.patch("Incident", "trouble", {"spec": {"target": {"name": "other"}}})


@pytest.mark.parametrize(
    ("query", "said"), [("sum(rate(", "Prometheus refused the query"), ("up[1m]", "gives a matrix")]
)
def test_a_bad_query_is_said_and_nothing_is_proposed(shop, query, said):
    shop.deploy()
    shop.allow(RESTART, signals=[signal("errors", query=query)])
    message = shop.open().reaches("Escalated", "SignalsUnreadable").message
    assert said in message
    assert "fix the query" in message


def test_a_policy_says_what_is_wrong_with_it(shop):
    def message():
        status = shop.api.get("RemediationPolicy", "all")["status"]
        return next((each["message"] for each in status.get("conditions", []) if each["type"] == "Stalled"), None)

    shop.allow({**SCALE, "whenBreached": ["erors"]}, signals=[signal("errors", query="sum(")])
    assert "fix the query of signal errors" in until(message, "the policy's status")
    shop.change_policy(signals=[signal("erors")])
    shop.kubectl("wait", "--for=condition=Ready", "remediationpolicy/all")


def test_only_prometheus_calls_a_query_bad_and_it_is_asked_when_it_is_back(shop, without):
    queries = {
        "quoted": r'rate(level{uri!~"\\Q/**\\E"}[2m])',
        "bad-regex": 'level{uri=~"("}',
        "other-dialect": "sum(rate(level)) default 0",
    }

    def ready(name):
        conditions = shop.api.get("RemediationPolicy", name).get("status", {}).get("conditions", [])
        return next((each for each in conditions if each["type"] == "Ready"), {})

    def reasons():
        return [ready(name).get("reason") for name in queries]

    with without("prometheus"):
        for name, query in queries.items():
            shop.api.create(policy(name=name, signals=[signal("errors", query=query)]))
        until(lambda: reasons() == ["Valid", "Valid", "Unchecked"], reasons)
    until(lambda: reasons() == ["Valid", "BadQuery", "BadQuery"], reasons)
    assert "error parsing regexp" in ready("bad-regex")["message"]


@pytest.mark.alone
def test_a_403_is_said_and_the_incident_goes_on_when_the_right_is_back(shop):
    shop.deploy()
    shop.allow(RESTART)
    shop.level(1)
    rules = shop.kubectl("get", "clusterrole/twiceshy-operator", "-o=jsonpath={.rules}")
    taken = '{"rules": ' + rules.replace('"replicasets"', '"none"') + "}"
    shop.kubectl("patch", "clusterrole/twiceshy-operator", "--type=merge", "--patch", taken)
    try:
        until(lambda: not shop.may(OPERATOR, "list", "replicasets", "apps"), "the right to go")
        incident = shop.open()
        assert 'cannot list resource "replicasets"' in incident.reaches("Escalated", "Forbidden").message
    finally:
        shop.stack.plane.kubectl("apply", "-f", SHIPPED / "manifests/rbac/operator.yaml")
    assert incident.proposal().spec.action == "restart"


def test_the_longest_names_and_odd_text_are_handled(shop):
    name = "a" * 199 + ".b" + "c" * 52
    shop.deploy()
    shop.allow(RESTART, SCALE)
    shop.level(1)
    incident = shop.open(name, summary="\x1b[31m\x00 支払い 🔥 " * 100, findings=["\n" * 2048] * 64)
    incident.proposal().annotate(rejected="\x00\x1b" + "no " * 20_000)
    incident.proposal(2)
    incident.annotate(resolved="").reaches("Resolved")
    incident.has("Retained")
    assert shop.lessons() == [("restart", "Rejected")]
