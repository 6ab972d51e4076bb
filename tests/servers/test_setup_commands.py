"""init and doctor."""

import asyncio
import json
from pathlib import Path

import pytest
import yaml

from support import manifests, programs, scrapes
from support.alerts import alert, send
from support.commands import as_json, refusal, run, settings_for, twiceshy
from support.google import like_google
from support.http import serving
from support.manifests import RESTART, signal
from twiceshy.clients.prometheus.connection import Connection
from twiceshy.clients.prometheus.queries import Scope
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.diagnose.readings import judge
from twiceshy.oncall.starter.starter_signals import survey
from twiceshy.sandbox.client import until

ROOT = Path(__file__).parents[2]


def starter(shop, *args, **settings):
    result = run("init", *args, "-n", shop.namespace, **settings_for(shop.stack) | settings)
    return result.stdout, result.stderr


def alerts_state(shop):
    return next((each["state"], each["message"]) for each in examined(shop, exits=None) if each["check"] == "Alerts")


@pytest.fixture
def alerts_arrive(shop):
    """Without this, doctor warns unless some earlier test has sent an alert."""
    send(shop, alert("Watchdog"))
    until(lambda: alerts_state(shop)[0] == "ok", "the alert to be noted")


def examined(shop, exits=0, **options):
    return as_json(shop, "doctor", exits=exits, **options)["items"]


def faults(shop, **options):
    return [each for each in examined(shop, exits=1, **options) if each["state"] == "error"]


def read_by_the_operator(shop, name="all"):
    def look():
        policy = shop.api.get("RemediationPolicy", name)
        return policy.get("status", {}).get("observedGeneration") == policy["metadata"]["generation"]

    until(look, "the policy to be read")


@pytest.mark.usefixtures("alerts_arrive")
def test_the_starter_policy_observes_and_then_fixes_the_example_app(shop):
    shop.kubectl("apply", "-f", ROOT / "examples/orders.yaml")
    shop.rolled_out("orders")

    def with_a_reading():
        text, _ = starter(shop, "deploy/orders")
        return "Now 0." in text and "[30s]" in text and text

    text = until(with_a_reading, "Prometheus to have a rate, over a range that suits its scrapes")
    spec = yaml.safe_load(text)["spec"]
    assert (spec["mode"], [each["name"] for each in spec["signals"]]) == ("Observe", ["error-rate"])
    assert (spec["limits"], shop.api.find("RemediationPolicy")) == ({"guesses": 0}, [])
    shop.kubectl("apply", "-f", "-", stdin=text)
    read_by_the_operator(shop, "orders")
    assert {each["state"] for each in examined(shop)} == {"ok"}

    shop.kubectl("set", "env", "deploy/orders", "CURRENCY=XBT")
    shop.rolled_out("orders")
    until(lambda: "which is a breach" in starter(shop, "deploy/orders")[0], "Prometheus to see the fault")
    incident = shop.open(on="orders")
    assert "rollback" in incident.reaches("Escalated", "ObserveMode").message
    quick = {"mode": "Remediate", "verification": {"interval": "1s"}}
    shop.api.patch("RemediationPolicy", "orders", {"spec": quick})
    plan = incident.proposal().runs()
    until(lambda: plan.status.ended_at, "the verdict", 120)
    assert (plan.spec.action, plan.status.phase) == ("rollback", "Verified")


def test_init_makes_signals_of_the_usual_kinds_of_metric(shop, tmp_path):
    shop.deploy()
    metrics = """thumbs_jobs_total{result="ok"} 1
thumbs_duration_seconds_bucket{le="+Inf"} 1
thumbs_queue_depth 7
thumbs_moon_phase 3
"""
    with serving(lambda *_: (200, metrics.encode())) as exporter:
        target = {"targets": [exporter], "labels": {"namespace": shop.namespace, "app": "web"}}
        job = {"job_name": "app", "scrape_interval": "1s", "static_configs": [target]}
        with programs.prometheus(shop.stack, tmp_path / "prometheus", {"scrape_configs": [job]}) as address:

            def with_signals():
                text, _ = starter(shop, "web", TWICESHY_PROMETHEUS_URL=f"http://{address}")
                return "Now 7." in text and text

            text = until(with_signals, "the first scrape")
    signals = yaml.safe_load(text)["spec"]["signals"]
    assert [each["name"] for each in signals] == ["error-rate", "p95-seconds", "thumbs-queue-depth"]
    assert 'result=~"' in signals[0]["query"]
    assert "Its other metrics: thumbs_moon_phase" in text


@pytest.mark.usefixtures("alerts_arrive")
def test_init_makes_signals_beside_alert_rules_and_doctor_names_the_workload_that_has_none(shop, tmp_path):
    for name in ("web", "bare"):
        shop.deploy(name)
    rules = {"groups": [{"name": "it", "rules": [{"alert": "Down", "expr": "up == 0"}]}]}
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(rules))
    with serving(lambda *_: (200, b"thumbs_queue_depth 7\n")) as exporter:
        target = {"targets": [exporter], "labels": {"namespace": shop.namespace, "app": "web"}}
        job = {"job_name": "app", "scrape_interval": "200ms", "static_configs": [target]}
        config = {"scrape_configs": [job], "rule_files": [f"{tmp_path}/rules.yml"]}
        with programs.prometheus(shop.stack, tmp_path / "prometheus", config) as address:
            url = {"TWICESHY_PROMETHEUS_URL": f"http://{address}"}
            text = until(lambda: "query" in (it := starter(shop, **url)[0]) and it, "the first scrape")
            specs = {each["metadata"]["name"]: each["spec"] for each in yaml.safe_load_all(text)}
            assert {name: [it["name"] for it in spec.get("signals", [])] for name, spec in specs.items()} == {
                "web": ["thumbs-queue-depth"],
                "others": [],
            }
            assert [spec["limits"] for spec in specs.values()] == [{"guesses": 0}] * 2
            shop.kubectl("apply", "-f", "-", stdin=text)

            def warnings():
                for name in specs:
                    read_by_the_operator(shop, name)
                return [each for each in examined(shop, **url) if each["state"] != "ok"]

            (without_a_signal,) = warnings()
            shop.api.patch("RemediationPolicy", "others", {"spec": {"signals": specs["web"]["signals"]}})
            (without_the_metric,) = warnings()
    for each in (without_a_signal, without_the_metric):
        assert each["message"].startswith("Deployment bare is judged by readiness alone")
        assert f"twiceshy init -n {shop.namespace} deployment/bare" in each["fix"]


def test_the_signals_made_of_a_healthy_app_breach_when_its_requests_fail(stack, tmp_path):
    async def states(url, library):
        reader, healthy = Prometheus(Connection(url)), Scope(library, "web", "healthy")
        signals = [each.signal for each in (await survey(reader, healthy)).candidates]
        return {
            each.name: [
                judge(each, await reader.values(each.query, Scope(library, "web", pod))).state for pod in scrapes.PODS
            ]
            for each in signals
        }

    with serving(lambda *_: (200, scrapes.of_every_app().encode())) as exporter:
        job = {"job_name": "apps", "scrape_interval": "200ms", "static_configs": [{"targets": [exporter]}]}
        with (
            programs.prometheus(stack, tmp_path / "prometheus", {"scrape_configs": [job]}) as address,
            like_google(f"http://{address}") as (google, _),
        ):
            reader = Prometheus(Connection(f"http://{address}"))
            programs.until_prometheus(
                lambda: reader.values("count_over_time(up[1m]) > 3", Scope("", "", "")), "some scrapes"
            )
            right = {name: ["Healthy", "Unhealthy", "Unknown"] for name in ("error-rate", "p95-seconds")}
            for library in scrapes.LIBRARIES:
                assert asyncio.run(states(f"http://{address}", library)) == right, library
            assert asyncio.run(states(google, "micrometer")) == right


def test_init_covers_a_namespace_without_prometheus_and_shows_no_secret(shop):
    config = {"POOL": "40", "DB_PASSWORD": "hunter2hunter2", "ODD": 'a": #b'}
    shop.deploy(config=config, resources={"limits": {"memory": "64Mi"}})
    bare = manifests.workload("true", "DaemonSet", reads="web")
    shop.api.create(bare | {"metadata": {"name": "true"}})
    (shared,) = yaml.safe_load_all(starter(shop, TWICESHY_PROMETHEUS_URL="")[0])
    last = [each["name"] for each in shared["spec"]["actions"][-2:]]
    assert (shared["spec"]["selector"], last) == ({}, ["more-memory", "edit"])
    texts, said = zip(*(starter(shop, name, TWICESHY_PROMETHEUS_URL="") for name in ("ds/true", "web")), strict=True)
    text, warnings = "---\n".join(texts), "".join(said)
    assert "hunter2" not in text
    assert "only the signal `ready`" in warnings
    assert f"kubectl -n {shop.namespace} label daemonset true twiceshy.io/workload=" in warnings

    shop.kubectl("apply", "-f", "-", stdin=text.replace("# - {", "- {"))
    actions = {
        it["metadata"]["name"]: [each["name"] for each in it["spec"]["actions"]]
        for it in shop.api.find("RemediationPolicy")
    }
    assert actions == {
        "true": ["restore", "restart", "rollback", "edit", "set-odd", "set-pool"],
        "web": ["restore", "restart", "rollback", "scale-up", "more-memory", "edit", "set-odd", "set-pool"],
    }
    text, warnings = starter(shop, "web", "-o", "json", TWICESHY_PROMETHEUS_URL="")
    assert (json.loads(text)["metadata"]["name"], "already selects" in warnings) == ("web-2", True)
    assert "check the name and -n" in refusal(shop, "init", "deploy/nothing")


@pytest.mark.usefixtures("alerts_arrive")
def test_doctor_names_each_query_and_action_that_cannot_work(shop):
    shop.deploy()
    shop.level(0)
    absent = manifests.set_pool("wrong-map", 1, config_map="absent")
    shop.allow(RESTART, absent, signals=[signal("errors"), signal("misspelt")])
    shop.api.create(manifests.policy(name="broken", signals=[signal("bad", query="sum(")]))
    shop.api.create(manifests.policy(name="lonely", selector={"matchLabels": {"app": "none"}}))
    for name in ("all", "broken", "lonely"):
        read_by_the_operator(shop, name)
    found = [each for each in examined(shop, exits=1) if each["state"] != "ok"]
    assert [(each["check"].partition("/")[2], each["state"]) for each in found] == [
        ("all", "error"),
        ("all", "warning"),
        ("broken", "error"),
        ("lonely", "warning"),
    ], found
    for each, word in zip(found, ("misspelt is empty", "wrong-map", "bad", "selects no workload"), strict=True):
        assert (word in each["message"], bool(each["fix"])) == (True, True)
    assert "Fix: kubectl -n" in twiceshy(shop, "doctor", exits=1)


def test_doctor_finds_servers_that_fail_and_rights_that_are_missing(shop):
    shop.allow(RESTART)
    with serving(lambda *_: (401, b"")) as locked:
        urls = {f"TWICESHY_{name}_URL": f"http://{locked}" for name in ("PROMETHEUS", "HINDSIGHT")}
        assert [each["check"] for each in faults(shop, **urls)] == ["Prometheus", "Hindsight"]

    shop.kubectl("create", "serviceaccount", "idle")
    account = ("--service-account", f"{shop.namespace}:idle")
    lacking = [each for each in as_json(shop, "doctor", *account, exits=1)["items"] if each["state"] == "error"]
    assert len(lacking) == 2
    for each in lacking:
        shop.kubectl(*each["fix"].partition("or: kubectl ")[2].split())
    user = f"system:serviceaccount:{shop.namespace}:idle"
    until(lambda: shop.may(user, "patch", "deployments", "apps"), "the rights to hold")
    as_json(shop, "doctor", *account, exits=0)

    seen = examined(shop, KUBECONFIG=str(shop.kubeconfig("vic", "twiceshy-viewer")))
    states = {each["check"]: each["state"] for each in seen}
    assert [states[each] for each in ("CRDs", "Your rights", "Operator's rights")] == ["unknown", "warning", "unknown"]


def test_doctor_passes_on_that_the_operator_cannot_read_prometheus(shop, without):
    incident = shop.trouble(RESTART)
    incident.proposal()
    with without("prometheus"):
        incident.until(
            lambda it: it.progress and any(each.unanswered for each in it.progress.readings), "a failed look"
        )
        assert [each["check"] for each in faults(shop) if "the operator says" in each["message"]] == ["Prometheus"]


def test_doctor_finds_an_old_crd_a_missing_admission_policy_and_no_operator(shop, without):
    def checks_that_fail():
        result = run("doctor", "-o", "json", "-n", shop.namespace, exits=None, **settings_for(shop.stack))
        return [each["check"] for each in json.loads(result.stdout)["items"] if each["state"] == "error"]

    field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/reversal"
    with without("operator"):
        try:
            older = json.dumps([{"op": "remove", "path": field}])
            shop.kubectl("patch", "crd/incidents.twiceshy.io", "--type=json", "-p", older)
            shop.kubectl("delete", "validatingadmissionpolicybinding/twiceshy-approvals")
            long_ago = json.dumps({"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}})
            shop.kubectl("patch", "-n", "default", "lease/twiceshy-leader", "--type=merge", "-p", long_ago)
            until(lambda: checks_that_fail() == ["CRDs", "Admission", "Operator"], checks_that_fail)
            assert "would drop status.reversal" in faults(shop)[0]["message"]
        finally:
            shop.kubectl("apply", "--server-side", "--force-conflicts", "-f", ROOT / "crds")
            shop.kubectl("apply", "-f", ROOT / "manifests/admission.yaml")
    until(lambda: not checks_that_fail(), checks_that_fail)


@pytest.mark.alone
def test_doctor_warns_until_an_alert_has_arrived(shop):
    for lease in json.loads(shop.stack.plane.kubectl("get", "leases", "-A", "-o", "json"))["items"]:
        if (meta := lease["metadata"])["name"].endswith("-alerts"):
            shop.stack.plane.kubectl("delete", "lease", "-n", meta["namespace"], meta["name"])
    assert alerts_state(shop) == (
        "warning",
        "no alert has ever arrived, so Incidents open only by hand or from a failed trial",
    )
    with programs.operator(shop.stack, NAMESPACES=shop.namespace) as url:
        assert send(shop, alert("Watchdog"), url=url) == []
        until(lambda: alerts_state(shop)[0] == "ok", "the alert to be noted")
