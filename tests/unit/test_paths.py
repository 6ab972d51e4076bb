"""What is broken on the path of a call, with no history."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import manifests
from support.manifests import network_policy, proxied_service
from twiceshy.api.resource import Place
from twiceshy.diagnose.paths import Caller, breaks_in_calls
from twiceshy.diagnose.sites import Site
from twiceshy.state.calls import mentions
from twiceshy.state.live import Live
from twiceshy.state.outlines import outline_of

HTTP = [{"name": "http", "containerPort": 8080}]
DNS = {"to": [{"namespaceSelector": {}}], "ports": [{"port": 53, "protocol": "UDP"}]}


def stored(obj, namespace="shop"):
    return obj | {"metadata": obj["metadata"] | {"namespace": namespace, "uid": "1"}}


def found(*objects, address="http://store:8080", ports=HTTP, theirs="shop", said=()):
    web = stored(manifests.workload(env=manifests.env(STORE_URL=address)))
    outlines = [outline_of(stored(each, theirs)) for each in (manifests.workload("store", ports=ports), *objects)]
    services = {each["metadata"]["name"]: each for each in outlines if each["kind"] == "Service"}
    site = Site(theirs, services, outlines[:1], [each for each in outlines if each["kind"] == "NetworkPolicy"])
    place = Place(kind="Deployment", namespace="shop", name="web")
    caller = Caller(place, {"app": "web"}, mentions(Live(web)), frozenset(said))
    return [(each.cause, each.message) for each in breaks_in_calls(caller, {"shop": Site("shop", {}), theirs: site})]


def allowing(*peers, **rule):
    return network_policy("guard", ingress=[{"from": list(peers), **rule}])


def pods(app):
    return {"podSelector": {"matchLabels": {"app": app}}}


@pytest.mark.parametrize(
    ("port", "cause", "said"),
    [
        ({"targetPort": 8081}, "WrongPort", "Service store sends to port 8081, and its pods listen on 8080"),
        ({"targetPort": "web"}, "WrongPort", 'Service store sends to the port named "web", and its pods have http'),
        ({"protocol": "UDP"}, "WrongPort", "Service store sends UDP to port 8080, and its pods listen on TCP"),
        ({"port": 9090}, "WrongPort", "Service store has port 9090, and web calls port 8080"),
    ],
)
def test_a_port_that_fits_nothing(port, cause, said):
    assert found(proxied_service("store", **port)) == [(cause, said)]


def test_a_selector_that_fits_nothing():
    said = "Service store selects app=stroe, and the pods of store have app=store"
    assert found(manifests.service("store", app="stroe")) == [("NoEndpoints", said)]


@pytest.mark.parametrize("address", ["http://stor:8080", "store:9090", "dns:///store:9090"])
def test_an_address_that_fits_nothing_is_the_callers_fault(address):
    assert [cause for cause, _ in found(proxied_service("store"), address=address)] == ["WrongAddress"]


def test_an_optional_service_that_was_never_installed_is_no_fault_until_the_errors_name_it():
    options = {"address": "http://tracing:4317"}
    assert found(proxied_service("store"), **options) == []
    assert found(proxied_service("store"), **options, said=["tracing"])[0][0] == "WrongAddress"


def test_a_pod_need_not_declare_the_port_that_it_listens_on():
    assert found(proxied_service("store", targetPort=8081), ports=[]) == []


@pytest.mark.parametrize(
    ("policy", "is_blocked"),
    [
        (network_policy("guard"), True),
        (network_policy("guard", **pods("other")), False),
        (allowing(), False),
        (allowing(pods("web")), False),
        (allowing(pods("other")), True),
        (allowing({"ipBlock": {"cidr": "10.0.0.0/8"}}), False),
        (allowing(pods("web") | {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "x"}}}), True),
        (allowing(pods("web"), ports=[{"port": 9090}]), True),
        (allowing(pods("web"), ports=[{"port": "http"}]), False),
        (allowing(pods("web"), ports=[{"port": 8000, "endPort": 8100}]), False),
        (allowing(pods("web"), ports=[{"port": 8080, "protocol": "UDP"}]), True),
        (network_policy("guard", policyTypes=["Egress"], egress=[DNS]), True),
        (network_policy("guard", policyTypes=["Egress"], egress=[DNS, {"to": [pods("store")]}]), False),
    ],
)
def test_network_policies(policy, is_blocked):
    said = "NetworkPolicy guard forbids calls from web to store"
    assert found(proxied_service("store"), policy) == [("Blocked", said)] * is_blocked


def test_an_egress_policy_that_forgets_dns():
    policy = network_policy("guard", policyTypes=["Egress"], egress=[{"to": [pods("store")]}])
    assert found(proxied_service("store"), policy) == [("Blocked", "NetworkPolicy guard lets web reach no DNS server")]


@given(st.lists(st.sampled_from(["web", "store", "other"]), min_size=1, max_size=4))
def test_policies_add_up(allowed):
    policies = [allowing(pods(app)) | {"metadata": {"name": f"p{place}"}} for place, app in enumerate(allowed)]
    assert bool(found(proxied_service("store"), *policies)) == ("web" not in allowed)


def test_of_another_namespace_only_names_are_told():
    broken = manifests.service("store", team="hidden")
    said = "Service data/store keeps its calls to store from arriving"
    assert found(broken, address="store.data.svc:8080", theirs="data") == [("NoEndpoints", said)]
