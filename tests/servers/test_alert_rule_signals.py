"""The signals that are made of alert rules, as the real Prometheus reads them."""

import asyncio
import time

import pytest
import yaml

from support import programs
from support.http import serving
from twiceshy.api.signals import overall
from twiceshy.clients.prometheus.alert_rules import UnusableError
from twiceshy.clients.prometheus.connection import Connection
from twiceshy.clients.prometheus.firing import firing
from twiceshy.clients.prometheus.queries import Scope
from twiceshy.clients.prometheus.reader import Prometheus
from twiceshy.clients.prometheus.rule_reading import read_rule
from twiceshy.diagnose.readings import judge

BEGAN = time.time()
SCOPE = Scope("shop", "web", "web-1")
# Each service stands for a way in which a fix of `broken` can end: its good and failed calls a second, and its latency.
SERVICES = {
    "broken": (10, 10, 3),
    "fixed": (10, None, 0.1),
    "stopped": (0, 0, 0),
    "trickling": (0.1, None, 0.1),
    "fast-but-failing": (10, 10, 0.1),
}
BY = "sum by (namespace, service)"
TRAFFIC, FAILURES = f"{BY} (rate(calls_total[5s]))", f'{BY} (rate(calls_total{{code=~"5.."}}[5s]))'
RATIO, LATENCY = f"{FAILURES} / {TRAFFIC}", "max by (namespace, service) (latency_seconds)"
SUCCESSES = 'sum by (namespace, service, code) (rate(calls_total{code="200"}[5s]))'
LONG = RATIO.replace("5s", "1h")
GUARDED = "Unhealthy Healthy Unknown Unknown Unhealthy"
# Each rule, and what its signals say of each service.
RULES = {
    f"{TRAFFIC} > 1 and {RATIO} > 0.05": GUARDED,
    f"{RATIO} > 0.05 and {TRAFFIC} > 1": GUARDED,
    f"{SUCCESSES} > 1 and on (namespace, service) {RATIO} > 0.05": GUARDED,
    f"{RATIO} > 0.05 unless {TRAFFIC} < 1": GUARDED,
    f"{TRAFFIC} > 1 unless {RATIO} <= 0.05": GUARDED,
    f"{TRAFFIC} > 1 and {FAILURES} > 0.05 * {TRAFFIC}": GUARDED,
    f"{TRAFFIC} > 1 and {RATIO} > 0.05 unless on () maintenance == 1": GUARDED,
    f"{TRAFFIC} > 1 and (({LONG} > 0.14 and {RATIO} > 0.14) or ({LONG} > 0.06 and {RATIO} > 0.06))": GUARDED,
    f"{RATIO} > 0.05 and ({TRAFFIC} > 1000 or {TRAFFIC} > 1)": GUARDED,
    f"{TRAFFIC} > 1 and {RATIO} > 0.01 and {RATIO} < 0.9": GUARDED,
    f"({RATIO} > 0.05 or {LATENCY} > 1) and {TRAFFIC} > 1": GUARDED,
    f"({RATIO} > 0.05 and {TRAFFIC} > 1) or never_exported > 1 or absent(up)": GUARDED,
    f"{LATENCY} > 1 and {RATIO} > 0.05 and {TRAFFIC} > 1": "Unhealthy Healthy Unknown Unknown Healthy",
    f"{FAILURES} > 2 and {RATIO} > 0.05": "Unhealthy Healthy Unknown Healthy Unhealthy",
    f"{FAILURES} > 2": "Unhealthy Healthy Unknown Healthy Unhealthy",
    f"{RATIO} > 0.05 and on () hour() >= 0": "Unhealthy Healthy Unknown Healthy Unhealthy",
    'calls:burnrate{service=~"[a-z-]+",slo="up"} > 0.05': "Unhealthy Healthy Unknown Healthy Unhealthy",
}
TEMPLATED = {"service": "{{ $labels.service }}", "namespace": "{{ $labels.namespace }}", "team": "a"}


def exposition(*_):
    now, lines = time.time() - BEGAN, []
    places = [("eu", "shop", name, it) for name, it in SERVICES.items()]
    places += [("us", "shop", "fixed", SERVICES["broken"]), ("eu", "other", "fixed", SERVICES["broken"])]
    for cluster, namespace, service, (good, bad, latency) in places:
        labels = f'cluster="{cluster}",namespace="{namespace}",service="{service}"'
        rates = (("200", good), ("500", bad))
        lines += [f'calls_total{{{labels},code="{code}"}} {it * now}' for code, it in rates if it is not None]
        lines.append(f"latency_seconds{{{labels}}} {latency}")
    return 200, "\n".join([*lines, 'backlog{namespace="other",service="broken"} 42', ""]).encode()


async def no_past(_):
    return {}


def test_a_fix_is_healthy_only_if_the_rule_has_ended_with_data_and_its_guard_holds(stack, tmp_path):
    rules = [
        {"record": "calls:burnrate", "expr": RATIO, "labels": {"slo": "up"}},
        *({"alert": f"Rule{number}", "expr": it, "labels": TEMPLATED} for number, it in enumerate(RULES)),
        {"alert": "Anywhere", "expr": "max by (service) (latency_seconds) > 1"},
        {"alert": "Elsewhere", "expr": "max by (service) (backlog) > 1"},
        {"alert": "Renamed", "expr": f"{LATENCY} > 1", "labels": {"service": "{{ $labels.service | toUpper }}"}},
    ]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "it", "interval": "1s", "rules": rules}]}))

    async def alerts(reader):
        """As Thanos lists them, with the server's external labels on each rule."""
        listed = [it | {"labels": it.get("labels", {}) | {"cluster": "eu"}} for it in await reader.rules()]
        own = {"namespace": "shop", "service": "broken", "code": "200", "slo": "up", "team": "a", "cluster": "eu"}
        found = {it["alert"]: firing(listed, own | {"alertname": it["alert"]}) for it in rules[1:]}
        found["Renamed"] = firing(listed, own | {"alertname": "Renamed", "service": "BROKEN"})
        return (listed, {name: each[0] for name, each in found.items()}) if all(found.values()) else None

    async def states(reader, signals):
        said = []
        for service in SERVICES:
            values = [await reader.values(it.query.replace('"broken"', f'"{service}"'), SCOPE) for it in signals]
            said.append(overall(list(map(judge, signals, values))))
        return " ".join(said)

    async def check(reader, listed, fired):
        made = {it: await read_rule(reader, fired[f"Rule{n}"], listed, SCOPE, no_past) for n, it in enumerate(RULES)}
        said = {rule: await states(reader, signals) for rule, signals in made.items()}
        assert said == RULES

        signals = await read_rule(reader, fired["Anywhere"], listed, SCOPE, no_past, ("namespace",))
        assert await states(reader, signals) == "Unhealthy Healthy Healthy Healthy Healthy"
        with pytest.raises(UnusableError, match="no series of backlog is in shop"):
            await read_rule(reader, fired["Elsewhere"], listed, SCOPE, no_past, ("namespace",))
        with pytest.raises(UnusableError, match="cannot be narrowed to the alert's label service"):
            await read_rule(reader, fired["Renamed"], listed, SCOPE, no_past)

    with serving(exposition) as exporter:
        job = {"job_name": "apps", "scrape_interval": "200ms", "static_configs": [{"targets": [exporter]}]}
        config = {"scrape_configs": [job], "rule_files": [f"{tmp_path}/rules.yml"]}
        with programs.prometheus(stack, tmp_path / "prometheus", config) as address:
            reader = Prometheus(Connection(f"http://{address}"))
            programs.until_prometheus(
                lambda: reader.values("count_over_time(up[1m]) > 25", SCOPE), "a whole range of scrapes"
            )
            asyncio.run(check(reader, *programs.until_prometheus(lambda: alerts(reader), "every rule to fire")))
