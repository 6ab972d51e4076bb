"""From existing alert rules to a verified fix, with no PromQL written for twiceshy."""

import time

import pytest
import yaml

from support import manifests, programs
from support.alertmanager import alerting, needs_alertmanager
from support.alerts import alert, post, send
from support.commands import run, settings_for
from support.http import serving
from support.manifests import RESTART
from twiceshy.sandbox.client import until
from twiceshy.sandbox.processes import LOOPBACK, free_port

# Sloth's, in seconds where it has minutes.
WINDOWS = ("5s", "30s", "60s", "360s")


def slo_rules(name):
    """Like Sloth's, they name no namespace."""
    own = {"sloth_id": f"{name}-up", "sloth_service": name, "sloth_slo": "up"}
    selector = ",".join(f'{key}="{value}"' for key, value in own.items())
    ratio = '(sum(rate(calls_total{{app="{0}",code=~"5.."}}[{1}]))) / (sum(rate(calls_total{{app="{0}"}}[{1}])))'
    over = [
        f"max(slo:sli_error:ratio_rate{window}{{{selector}}} > ({factor} * 0.001)) without (sloth_window)"
        for window, factor in zip(WINDOWS, (14.4, 6, 14.4, 6), strict=True)
    ]
    return [
        *(
            {
                "record": f"slo:sli_error:ratio_rate{it}",
                "expr": ratio.format(name, it),
                "labels": own | {"sloth_window": it},
            }
            for it in WINDOWS
        ),
        {
            "alert": "BudgetBurn",
            "expr": f"({over[0]} and {over[2]}) or ({over[1]} and {over[3]})",
            "labels": {"severity": "page"},
        },
    ]


@needs_alertmanager
def test_forty_services_are_covered_by_one_init_and_an_slo_alert_ends_in_a_verified_fix(new_shop, without, tmp_path):
    shops, port, failing = [new_shop() for _ in range(8)], free_port(), set()
    stack, names = shops[0].stack, {shop: [f"{shop.namespace}-app{number}" for number in range(5)] for shop in shops}
    for shop in shops:
        for name in names[shop]:
            shop.deploy(name, wait=False, resources={"limits": {"memory": "64Mi", "cpu": "1"}})
    everyone, began = [name for shop in shops for name in names[shop]], time.monotonic()

    def metrics(*_):
        """As with most libraries, there is no series of failures while there are none."""
        count = 10 * (time.monotonic() - began)
        codes = ((name, code) for name in everyone for code in ("200", "500")[: 1 + (name in failing)])
        return 200, "".join(f'calls_total{{app="{name}",code="{code}"}} {count}\n' for name, code in codes).encode()

    with serving(metrics) as exporter, without("operator"):
        job = {"job_name": "apps", "scrape_interval": "500ms", "static_configs": [{"targets": [exporter]}]}
        with alerting(stack, tmp_path, [rule for name in everyone for rule in slo_rules(name)], job, port) as url:
            preface, _, text = run(
                "init", "-A", **settings_for(stack) | {"TWICESHY_PROMETHEUS_URL": url}
            ).stdout.partition("apiVersion")
            # Other tests have left namespaces too.
            served = [shop.namespace for shop in shops]
            own = [
                each
                for each in f"apiVersion{text}".split("---\n")
                if yaml.safe_load(each)["metadata"]["namespace"] in served
            ]
            text = preface + "---\n".join(own)
            assert (len(own), len(text.splitlines()) < 200, "query" in text) == (8, True, False)
            quick = "mode: Remediate\n  verification: {interval: 1s, watch: 2s}"
            stack.plane.kubectl("apply", "-f", "-", stdin=text.replace("  mode: Observe", f"  {quick}"))

            with programs.operator(stack, LISTEN=f"{LOOPBACK}:{port}", PROMETHEUS_URL=url, NAMESPACES=",".join(served)):
                broken = {shop: names[shop][number % 5] for number, shop in enumerate(shops)}
                for shop, name in broken.items():
                    shop.rolled_out(name)
                    shop.release(name, image="web:2")
                for shop, name in broken.items():
                    shop.rolled_out(name)
                    failing.add(name)
                # A fix of a breach that may be only a blip would get no credit.
                lasted = time.monotonic() + 4
                until(lambda: time.monotonic() > lasted, "the breaches to last")
                for shop, name in broken.items():
                    until(lambda shop=shop: shop.api.find("Incident"), "its alert")
                    plan = shop.incident(f"{name}-alert-1").proposal()
                    (signal,) = plan.spec.verification.signals
                    assert (str(signal.healthy), plan.spec.verification.added_signals) == ("at most 0.006", None)
                    plan.runs().until(lambda it: it.progress and it.progress.counts_from, "the rollout")
                    failing.remove(name)
                for shop, name in broken.items():
                    shop.incident(f"{name}-alert-1").reaches("Resolved", "Fixed")
                    assert shop.container(name)["image"] == "web:1"


def test_no_payload_and_no_incident_can_give_a_signal_of_its_own(shop):
    shop.deploy()
    shop.allow(RESTART, signals=[], signalsFromAlerts=True)
    (incident,) = send(shop, alert(deployment="web") | {"generatorURL": "http://p.example/graph?g0.expr=vector(1)"})
    assert "no rule of this Prometheus fires" in incident.reaches("Escalated", "NothingBreached").message


@pytest.mark.parametrize(
    ("labels", "found"),
    [
        ({"service": "front"}, "web"),
        ({"job": "NAMESPACE/web", "namespace": ""}, "web"),
        ({"app": "web"}, "web"),
        ({"app_kubernetes_io_name": "web", "namespace": "", "kubernetes_namespace": "NAMESPACE"}, "web"),
        (
            {"service_name": "other", "k8s_deployment_name": "web", "namespace": "", "k8s_namespace_name": "NAMESPACE"},
            "web",
        ),
        (
            {
                "namespace": "ingress",
                "service": "other",
                "exported_namespace": "NAMESPACE",
                "exported_service": "front",
            },
            "web",
        ),
        ({"job": "node-exporter", "service": "node-exporter"}, None),
    ],
)
def test_an_alert_finds_its_workload_by_its_service(shop, labels, found):
    for name in ("web", "other", "node-exporter"):
        shop.api.create(manifests.workload(name, replicas=0))
    shop.api.create(manifests.service("front", app="web"))
    (incident,) = send(
        shop, alert(**{key: value.replace("NAMESPACE", shop.namespace) for key, value in labels.items()})
    )
    target = incident.read().spec.target
    assert (target and target.name) == found


@pytest.mark.own_operator
def test_the_labels_can_be_set(shop, without):
    shop.api.create(manifests.workload(replicas=0))
    with (
        without("operator"),
        programs.operator(shop.stack, ALERT_SERVICE_LABELS="component", ALERT_NAMESPACE_LABELS="ns") as url,
    ):
        answer = post(shop.stack, url, json={"alerts": [alert(ns=shop.namespace, component="web")]})
    assert answer.json()["incidents"] == [f"{shop.namespace}/web-alert-1"]


def test_alerts_with_no_target_stay_apart_and_close_when_they_resolve(shop):
    one, other = send(shop, *(alert("DiskFull", instance=name) for name in ("a", "b")))
    other.reaches("Escalated", "NoTarget")
    send(shop, alert("DiskFull", "resolved", instance="a"))
    one.reaches("Resolved", "AlertsResolved")
    assert other.status.phase == "Escalated"
