"""POST /alerts."""

import contextlib
import json
import shlex
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from yarl import URL

from support import manifests, programs
from support.alertmanager import alerting, needs_alertmanager, rule_for_levels
from support.alerts import alert, post, send
from support.commands import twiceshy
from support.manifests import RESTART, SMALLER_POOL, autoscaler
from support.shop import IncidentHandle
from twiceshy.intake.findings import OVERFLOW
from twiceshy.intake.webhook import MAX_BODY_BYTES, MAX_REQUESTS_AT_ONCE
from twiceshy.sandbox.client import Client, until

EXPORTER = "kube-state-metrics-7d4b9c8f6-x2x9z"


@needs_alertmanager
def test_from_a_fault_through_alertmanager_and_a_notification_to_a_verified_fix(shop, levels, inbox, tmp_path):
    shop.deploy()
    shop.allow(SMALLER_POOL, verification={"watch": "1h"})
    with alerting(shop.stack, tmp_path, [rule_for_levels(shop)], levels.scrape_job, URL(shop.stack.operator_url).port):
        shop.level(1)
        told = inbox.gets(shop, "smaller-pool is proposed")
        assert told.startswith(
            "web: errors is 1. twiceshy would set POOL to 10, and restart the pods.\n"
            "ConfigMap web\n- data.POOL: 40\n+ data.POOL: 10\n"
        )
        assert "\nThis is a guess" in told
        assert "\nRunbook: https://runbooks.example.com/high-errors\nGraph: http://" in told
        incident = IncidentHandle(shop, "web-alert-1")
        assert (incident.read().spec.summary, incident.read().spec.severity) == (
            "HighErrors: web is failing",
            "critical",
        )

        twiceshy(shop, *shlex.split(told.partition("Approve: twiceshy ")[2].split("\n")[0]), "--yes")
        shop.heal(incident.proposal())
        inbox.gets(shop, "smaller-pool ended Verified")
        until(lambda: "resolved after firing" in incident.read().spec.findings[0], "the alert to resolve")
    assert (len(shop.api.find("Incident")), shop.config()) == (1, {"POOL": "10"})


def test_a_thousand_duplicates_from_eight_senders_make_one_incident(shop):
    shop.deploy()
    with ThreadPoolExecutor(8) as senders:
        filed = list(senders.map(lambda _: send(shop, alert(deployment="web"))[0].name, range(1000)))
    (incident,) = shop.api.find("Incident")
    assert filed == ["web-alert-1"] * 1000
    assert (len(incident["spec"]["findings"]), incident["metadata"]["generation"]) == (1, 1)


@contextlib.contextmanager
def only_filing(shop, without):
    """A replica that takes alerts while nobody leads, so that a storm leaves no work behind for later tests."""
    lease = {"kind": "Lease", "metadata": {"name": "twiceshy-taken"}}
    shop.api.create(lease | {"spec": {"holderIdentity": "nobody", "leaseDurationSeconds": 3600}})
    standby = {"LEADER_ELECT": "true", "LEADER_LEASE": "twiceshy-taken", "LEADER_NAMESPACE": shop.namespace}
    with without("operator"), programs.operator(shop.stack, **standby) as url:
        yield url
        shop.api.delete("Incident", "")


def test_five_hundred_subjects_are_filed_with_and_without_workloads(shop, without):
    names = [f"web{number}" for number in range(500)]
    for name in names:
        workload = manifests.workload(name, replicas=0)
        workload["spec"]["paused"] = True
        shop.api.create(workload)
    with only_filing(shop, without) as url:
        of_gone_pods = [alert(pod=f"{name}-5f7c9d8b4-x7k2p") for name in names]
        for alerts in (of_gone_pods, [alert(f"Down {name}") for name in names]):
            filed = [incident.name for incident in send(shop, *alerts, url=url)]
            assert len(set(filed)) == 500
            assert [incident.name for incident in send(shop, *alerts, url=url)] == filed
        targets = [each["spec"].get("target", {}).get("name") for each in shop.api.find("Incident")]
    assert (sorted(filter(None, targets)), len(targets)) == (sorted(names), 1000)


def test_a_refused_lookup_is_told_in_the_incident_and_the_log(shop, capfd):
    shop.kubectl("create", "role", "own-kinds", "--verb=*", "--resource=incidents,remediations,remediationpolicies")
    shop.kubectl("create", "rolebinding", "own-kinds", "--role=own-kinds", "--user=blind")
    until(lambda: shop.may("blind", "get", "incidents"), "its rights")
    with programs.operator(shop.stack, shop.kubeconfig("blind"), NAMESPACES=shop.namespace) as url:
        (incident,) = send(shop, alert(pod="web-0"), url=url)
    spec, said = incident.read().spec, "refused the lookup with 403"
    assert spec.target is None
    assert f'{said}: pods "web-0" is forbidden' in spec.findings[0]
    assert said in "".join(capfd.readouterr())


def test_the_workload_is_found_however_the_alert_names_it(shop):
    long = "a-name-that-is-so-long-that-its-pods-names-get-cut-short"
    for name, kind in [("web", "Deployment"), ("db", "StatefulSet"), ("agent", "DaemonSet"), (long, "Deployment")]:
        shop.deploy(name, kind)
    shop.deploy("kube-state-metrics")
    shop.deploy("node-exporter", "DaemonSet")
    shop.api.create(autoscaler(1, 1) | {"metadata": {"name": "scaler"}})
    pod, long_pod = (shop.pods(name)[0]["metadata"]["name"] for name in ("web", long))
    exported = {"namespace": "monitoring", "exported_namespace": shop.namespace, "pod": EXPORTER}
    for labels, found in [
        ({"deployment": "web", "pod": EXPORTER}, "web"),
        ({"statefulset": "db"}, "db"),
        ({"workload": "agent", "workload_type": "daemonset"}, "agent"),
        ({**exported, "deployment": "elsewhere", "exported_deployment": "web"}, "web"),
        ({**exported, "exported_pod": pod}, "web"),
        ({"namespace": "mesh", "destination_workload_namespace": shop.namespace, "destination_workload": "web"}, "web"),
        ({"horizontalpodautoscaler": "scaler", "pod": EXPORTER}, "web"),
        ({"pod": pod}, "web"),
        ({"pod": "web-5f7c9d8b4-x7k2p"}, "web"),
        ({"pod": "web-migrate-x7k2p"}, None),
        ({"pod": "db-7"}, "db"),
        ({"pod": "agent-x7k2p"}, "agent"),
        ({"pod": long_pod[:-5] + "x7k2p"}, long),
        ({"pod": "web-29384756-x7k2p"}, None),
        ({"deployment": "deleted", "pod": pod}, None),
        ({"job_name": "backup", "pod": EXPORTER}, None),
        ({"job": "node-exporter", "pod": "node-exporter-x7k2p"}, None),
        ({"deployment": "../web"}, None),
    ]:
        (incident,) = send(shop, alert(**labels))
        assert incident.raw["spec"].get("target", {}).get("name") == found, labels
    # In a storm, listings take the place of single lookups.
    storm = [alert(pod=pod), alert(hpa="scaler"), *(alert(pod=f"db-{number}") for number in range(60))]
    assert [incident.name for incident in send(shop, *storm)] == ["web-alert-1", "db-alert-1"]
    assert len([each for each in shop.api.find("Incident") if "target" in each["spec"]]) == 4


def test_alerts_join_a_persons_incident_and_their_going_quiet_proves_nothing(shop):
    shop.deploy()
    shop.allow(RESTART)
    shop.level(1)
    incident = shop.open(findings=["I saw it too"])
    plan = incident.proposal()
    errors, slow = alert(deployment="web"), alert("Slow", deployment="web", summary="token=abcdef123456 is slow")
    assert [each.name for each in send(shop, errors, slow)] == [incident.name]
    send(shop, errors | {"status": "resolved"}, slow | {"status": "resolved"})
    send(shop, errors)  # late, and of the episode that has ended
    findings = incident.read().spec.findings
    assert [text == "I saw it too" or "proves no fix" in text for text in findings] == [True] * 3
    assert "token=*** is slow" in findings[2]
    status = incident.until(lambda it: it.observed_generation == 3)
    assert (status.phase, plan.status.phase) == ("AwaitingApproval", "Proposed")

    shop.api.patch("Incident", incident.name, {"spec": {"findings": ["I saw it too"]}})  # as Git would
    send(shop, slow)
    assert "Slow" in incident.read().spec.findings[1]

    send(shop, *(alert(deployment="web", instance=str(number)) for number in range(100)))
    findings = incident.read().spec.findings
    assert (len(findings), findings[0], findings[-1]) == (64, "I saw it too", OVERFLOW)


def test_after_an_incident_only_a_new_episode_opens_another(shop):
    shop.deploy()
    assert not send(shop, alert(status="resolved", deployment="web"))
    (first,) = send(shop, alert(deployment="web"))
    first.annotate(resolved="Known").reaches("Resolved")
    assert not send(shop, alert(deployment="web"))
    assert send(shop, alert(deployment="web", starts="2026-03-01T11:00:00Z"))[0].name == "web-alert-2"


def test_an_alert_with_no_namespace_or_a_missing_one_goes_to_the_configured_one(shop):
    grafana = {"version": "1", "orgId": 1, "alerts": [alert("Disk Full!") | {"values": None, "annotations": None}]}
    assert post(shop.stack, json=grafana).json()["incidents"] == ["default/disk-full-alert-1"]
    assert send(shop, alert("Disk Full!", namespace="nowhere"))[0].name == "disk-full-alert-2"
    default = Client(shop.stack.plane, "default")
    until(lambda: default.get("Incident", "disk-full-alert-1")["status"].get("reason") == "NoTarget", "an escalation")
    for number in (1, 2):
        default.delete("Incident", f"disk-full-alert-{number}")


@pytest.mark.parametrize(
    ("request_", "status", "said"),
    [
        ({"token": "wrong", "json": {"alerts": []}}, 401, "bearer token"),
        ({"data": b"{"}, 400, "not JSON"),
        ({"data": b"\xff\xfe\xfd"}, 400, "not JSON"),
        ({"data": b"[" * 100_000}, 400, "not JSON"),
        ({"json": []}, 400, "the body: should be a JSON object"),
        ({"json": {}}, 400, "alerts: Field required"),
        ({"json": {"alerts": [alert() | {"labels": {"a": 1}}]}}, 400, "alerts.0.labels.a"),
        ({"json": {"alerts": [alert(starts="soon")]}}, 400, "alerts.0.startsAt"),
        ({"data": b" " * (MAX_BODY_BYTES + 1)}, 413, "2 MiB"),
        ({"data": iter([b" " * MAX_BODY_BYTES] * 2)}, 413, "2 MiB"),
    ],
)
def test_a_bad_request_is_told_why(stack, request_, status, said):
    response = post(stack, **request_)
    assert response.status_code == status
    assert said in response.json()["error"]


def test_what_cannot_be_stored_now_gets_a_503(shop, without):
    stack, body = shop.stack, {"alerts": [alert(namespace=shop.namespace)]}
    host, port = stack.operator_url.removeprefix("http://").split(":")
    head = f"POST /alerts HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {stack.alert_token}\r\nContent-Length: 9\r\n\r\n"
    with contextlib.ExitStack() as slow_senders:
        for _ in range(MAX_REQUESTS_AT_ONCE + 1):
            slow_senders.enter_context(socket.create_connection((host, port), 10)).sendall(head.encode())
        until(lambda: post(stack, json={"alerts": []}).status_code == 503, "overload")
    until(lambda: post(stack, json={"alerts": []}).ok, "room")
    with without("kube-apiserver"):
        response = post(stack, json=body)
    assert (response.status_code, "not stored" in response.text) == (503, True)
    until(lambda: post(stack, json=body).ok, "the alert to be stored")


def test_without_a_token_it_is_off(shop):
    with programs.operator(shop.stack, ALERT_TOKEN="", NAMESPACES="none") as url:
        assert post(shop.stack, url, token=" ", json={"alerts": []}).status_code == 404


@pytest.mark.own_operator
def test_only_finished_incidents_that_an_alert_opened_and_git_does_not_hold_are_deleted(shop, without):
    with without("operator"), programs.operator(shop.stack, KEEP_FINISHED="0s", NAMESPACES=shop.namespace) as url:
        assert not send(shop, alert(namespace="not-served"), url=url)
        kept, gone = (send(shop, alert(name), url=url)[0] for name in ("Kept", "Gone"))
        copy = manifests.incident(kept.name, on=None, summary="Kept: It fails")
        shop.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(copy))
        for incident in (kept, shop.open(on=None)):
            incident.annotate(resolved="Done").reaches("Resolved")
            incident.has("Retained")
        gone.annotate(resolved="Done")
        until(lambda: len(shop.api.find("Incident")) == 2, "one to be deleted")
        assert [each["metadata"]["name"] for each in shop.api.find("Incident")] == [kept.name, "trouble"]
