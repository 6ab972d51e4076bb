"""Two replicas, shards, a silent watch, and what /metrics says."""

import contextlib
import json
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import yaml
from benchmarks import rig
from prometheus_client.parser import text_string_to_metric_families

from support import programs
from support.alerts import alert, send
from support.http import serving
from support.manifests import RESTART, SCALE
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import answers


def metric(url, name, **labels):
    families = text_string_to_metric_families(requests.get(f"{url}/metrics", timeout=10).text)
    samples = [each for family in families for each in family.samples if each.name == f"twiceshy_{name}"]
    assert samples, name
    return sum(each.value for each in samples if labels.items() <= each.labels.items())


def url_of(server):
    return f"http://{server.env['TWICESHY_LISTEN']}"


@contextlib.contextmanager
def two_replicas(shop, duration):
    settings = {"NAMESPACES": shop.namespace, "LEASE_DURATION": duration}
    with rig.another_operator(shop.stack, "first", **settings) as first:
        until(lambda: metric(url_of(first), "leader"), "a leader")
        with rig.another_operator(shop.stack, "second", **settings) as second:
            yield first, second


@pytest.mark.own_operator
def test_both_replicas_take_alerts_and_one_that_stops_hands_over_at_once(shop, without):
    shop.deploy()
    shop.allow(RESTART)
    shop.level(1)
    with without("operator"), two_replicas(shop, "2m") as (first, second), ThreadPoolExecutor(8) as senders:
        urls = [url_of(first), url_of(second)] * 20
        (incident, *_) = senders.map(lambda url: send(shop, alert(deployment="web"), url=url)[0], urls)
        incident.proposal()
        assert (len(shop.api.find("Incident")), [metric(url, "proposals_total") for url in urls[:2]]) == (1, [1, 0])
        first.send(signal.SIGTERM)

        def holders():
            leases = json.loads(shop.stack.plane.kubectl("get", "leases", "-o", "json"))["items"]
            return [
                each["spec"].get("holderIdentity") for each in leases if each["spec"].get("leaseDurationSeconds") == 120
            ]

        until(lambda: not any(holders()) or metric(urls[1], "leader"), "the Lease to be given up", 30)


def test_a_leader_that_cannot_renew_stops_before_its_lease_ends(shop, without):
    with without("operator"), two_replicas(shop, "3s") as (first, second):
        first.send(signal.SIGSTOP)
        until(lambda: metric(url_of(second), "leader"), "a new leader")
        first.send(signal.SIGCONT)
        assert not metric(url_of(first), "leader")
        shop.stack.site.servers["kube-apiserver"].send(signal.SIGSTOP)
        try:
            until(lambda: not metric(url_of(second), "leader"), "it to stop leading", 10)
        finally:
            shop.stack.site.servers["kube-apiserver"].send(signal.SIGCONT)
        shop.trouble(RESTART).proposal()


@pytest.mark.own_operator
def test_two_shards_share_one_bank(shop, new_shop, without):
    other, shared = new_shop(), {"BANK": "fleet", "SHARE_MEMORY": "true", "LEADER_ELECT": "true"}
    with (
        without("operator"),
        programs.operator(shop.stack, NAMESPACES=shop.namespace, **shared),
        programs.operator(shop.stack, NAMESPACES=other.namespace, **shared),
    ):
        theirs, ours = other.trouble(RESTART, SCALE), shop.trouble(RESTART, SCALE)
        assert [incident.proposal().spec.action for incident in (theirs, ours)] == ["restart"] * 2
        ours.proposal().annotate(rejected="It only hides it")
        ours.proposal(2)
        ours.has("Retained")
        spec = theirs.annotate(retry="1").proposal(2).spec
        assert (spec.action, f"in {shop.namespace}/trouble" in " ".join(spec.why)) == ("scale", True)


def test_a_forbidden_namespace_stops_no_other_and_is_served_once_allowed(shop, new_shop, without):
    plane, closed = shop.stack.plane, new_shop()
    shop.kubectl("create", "serviceaccount", "shard")
    kubeconfig = plane.write_kubeconfig("shard", {"token": shop.kubectl("create", "token", "shard").strip()})
    grant = (
        "create",
        "rolebinding",
        "it",
        "--clusterrole=twiceshy-operator",
        f"--serviceaccount={shop.namespace}:shard",
    )
    shop.kubectl(*grant)
    settings = {"NAMESPACES": f"{closed.namespace},{shop.namespace}", "LEASE_DURATION": "2s"}
    with without("operator"), programs.operator(shop.stack, kubeconfig, **settings) as url:
        waiting = closed.trouble(RESTART)
        shop.trouble(RESTART).proposal()
        until(lambda: metric(url, "forbidden_namespaces"), "the forbidden namespace to show")
        closed.kubectl(*grant)
        waiting.proposal()


@pytest.mark.own_operator
def test_liveness_notices_a_watch_that_has_gone_silent(shop, without, tmp_path):
    plane, over = shop.stack.plane, threading.Event()

    def relay(request, body):
        if "watch=true" in request.path:
            over.wait()
            return 503, b""
        headers = {name: request.headers[name] for name in ("Content-Type", "Accept") if name in request.headers}
        tls = {"verify": str(plane.ca_file), "cert": str(plane.admin_pem)}
        answer = requests.request(
            request.command, plane.url + request.path, data=body, headers=headers, timeout=10, **tls
        )
        return answer.status_code, answer.content

    with without("operator"), serving(relay) as address, contextlib.ExitStack() as last:
        last.callback(over.set)
        config = yaml.safe_load(plane.kubeconfig.read_text())
        config["clusters"][0]["cluster"] = {"server": f"http://{address}"}
        (tmp_path / "config").write_text(yaml.safe_dump(config))
        with programs.operator(shop.stack, tmp_path / "config", NAMESPACES=shop.namespace, LEASE_DURATION="2s") as url:
            # Once this has been seen, the first listing is over.
            shop.open("early", on=None).reaches("Escalated")
            incident = shop.open(on=None)
            said = until(lambda: requests.get(f"{url}/healthz", timeout=10).text.strip("ok\n"), "liveness to fail")
            assert re.search("the watch is stalled: a change of Incident .* never came", said)
            incident.reaches("Escalated")
            shop.api.delete("Incident", "")
            until(lambda: answers(f"{url}/healthz") and not metric(url, "incidents"), "it to catch up")


@pytest.mark.own_operator
def test_waiting_costs_no_write_and_metrics_tell_the_story(shop):
    stack, url = shop.stack, shop.stack.operator_url
    stack.site.servers["operator"].wait()
    asked = ("proposals_total", "time_to_propose_seconds_count", "time_to_recover_seconds_count")
    before = [*(metric(url, name) for name in asked), metric(url, "outcomes_total", type="Restart", outcome="Verified")]
    incident = shop.trouble(RESTART)
    plan = incident.proposal()
    incident.until(lambda it: len(it.notified) == 2, "the receipts of the proposal and of its being a guess")
    until(lambda: len(shop.api.find("Event", fieldSelector="involvedObject.kind=Incident")) == 3, "its Events")
    assert metric(url, "incidents", phase="AwaitingApproval") == 1

    def queries():
        text = requests.get(f"{stack.prometheus_url}/metrics", timeout=10).text
        return int(re.search(r'http_requests_total{code="200",handler="/api/v1/query"} (\d+)', text)[1])

    def looks_without_a_write():
        offset, asked_before = stack.plane.audit_log.stat().st_size, queries()
        until(lambda: queries() >= asked_before + 12, "several more looks")
        return not [each for each in rig.writes(stack, offset) if each.namespace == shop.namespace]

    # The workload's first Checkpoint, and the last Events, may still be on their way.
    until(looks_without_a_write, "a time with no write")

    shop.fix(plan)
    incident.reaches("Resolved")
    incident.has("Retained")
    after = [*(metric(url, name) for name in asked), metric(url, "outcomes_total", type="Restart", outcome="Verified")]
    assert (after, metric(url, "records_waiting")) == ([each + 1 for each in before], 0)
