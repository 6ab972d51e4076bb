"""Prometheus as clusters really run it: behind TLS, passwords and gateways, and shared between teams."""

import asyncio
import dataclasses
import json
import time
from datetime import UTC, datetime

import pytest
import requests
import yaml

from support import manifests, programs
from support.google import like_google
from support.http import serving
from twiceshy.api.policy import PolicySpec
from twiceshy.clients.prometheus.connection import Connection
from twiceshy.clients.prometheus.queries import Scope
from twiceshy.clients.prometheus.reader import BadQueryError, Prometheus, QueryError
from twiceshy.diagnose.readings import judge
from twiceshy.sandbox.client import until
from twiceshy.sandbox.stack import SHIPPED

SCOPE = Scope("shop", "web", "web-1")
LABELS = ("namespace", "exported_namespace", "destination_workload_namespace", "destination_service_namespace")
BCRYPT_OF_THE_PASSWORD = "$2b$04$N/BVg3yUb33RU6/ELj1beu2PJyyVkY.CbKkUMxVZtVlqTNTKKtRcm"


def ask(connection, query="vector(7)", labels=()):
    return asyncio.run(Prometheus(connection, labels).values(query, SCOPE))


def test_tls_a_client_certificate_a_password_and_a_path_prefix(stack, tmp_path):
    plane, password = stack.plane, tmp_path / "password"
    tls = {"cert_file": str(plane.server_pem), "key_file": str(plane.server_pem), "client_ca_file": str(plane.ca_file)}
    web = {
        "tls_server_config": tls | {"client_auth_type": "RequireAndVerifyClientCert"},
        "basic_auth_users": {"us": BCRYPT_OF_THE_PASSWORD},
    }
    (tmp_path / "web.yml").write_text(yaml.safe_dump(web))
    password.write_text("pässword\r\n", encoding="utf-8-sig")
    flags = (f"--web.config.file={tmp_path}/web.yml", "--web.route-prefix=/team/a")
    with programs.prometheus(stack, tmp_path / "prometheus", {}, *flags) as address:
        url = f"https://{address}/team/a"
        right = Connection(url, username="us", password_file=password, cert_file=plane.admin_pem, ca_file=plane.ca_file)
        assert ask(right) == [7]
        for wrong, said in [
            ({"ca_file": None}, "CERTIFICATE_VERIFY_FAILED"),
            ({"cert_file": None}, "no TLS connection|did not answer"),
            ({"username": "them"}, "refused our credentials"),
            ({"password_file": tmp_path / "gone"}, "cannot read the credentials.*gone"),
            ({"url": f"https://{address}"}, "HTTP 404"),
        ]:
            with pytest.raises(QueryError, match=said):
                ask(dataclasses.replace(right, **wrong))


def gateway(stack, token):
    """Prometheus itself checks no bearer token and knows no tenants."""

    def answer(request, body):
        if (request.headers["Authorization"], request.headers["X-Scope-OrgID"]) != (f"Bearer {token[0]}", "team a"):
            return 401, b""
        if len(request.path) > 200:
            return 414, b""
        form = {"Content-Type": request.headers["Content-Type"]}
        response = requests.post(stack.prometheus_url + request.path, body, headers=form, timeout=10)
        return response.status_code, response.content

    return serving(answer)


def test_a_token_is_read_afresh_and_a_long_query_passes_a_gateway(stack, tmp_path):
    token, file = ["first"], tmp_path / "token"
    with gateway(stack, token) as address:
        connection = Connection(f"http://{address}", token_file=file, headers=(("X-Scope-OrgID", "team a"),))
        for token[0] in ("first", "rotated"):
            file.write_text(f"{token[0]}\n")
            assert ask(connection, "vector(7)" + " " * 20_000) == [7]
        file.write_text("two\nlines")
        with pytest.raises(QueryError, match=r"^a credential for Prometheus is not one line of UTF-8 text$"):
            ask(connection)


def test_a_partial_answer_from_a_store_that_is_down_is_no_reading(stack, tmp_path):
    with serving(lambda *_: (500, b"")) as store:
        config = {"remote_read": [{"url": f"http://{store}/read", "read_recent": True}]}
        with (
            programs.prometheus(stack, tmp_path / "it", config) as address,
            like_google(f"http://{address}") as (google, _),
        ):
            for url in (f"http://{address}", google):
                with pytest.raises(QueryError, match="may be partial"):
                    ask(Connection(url), "sum(errors) or vector(0)")

    flagged = {"status": "success", "isPartial": True, "data": {"resultType": "vector", "result": []}}
    with serving(lambda *_: (200, json.dumps(flagged).encode())) as address, pytest.raises(QueryError, match="partial"):
        ask(Connection(f"http://{address}"))


def test_a_server_that_refuses_partial_response_is_asked_without_it(stack):
    async def read(reader):
        now = datetime.now(UTC)
        with pytest.raises(BadQueryError, match="parse error"):
            await reader.values("sum(", SCOPE)
        assert await reader.values("vector(7)", SCOPE) == [7]
        assert list((await reader.history("vector(7)", SCOPE, now, now, 1)).values()) == [[7]]

    with like_google(stack.prometheus_url) as (url, forms):
        asyncio.run(read(Prometheus(Connection(url))))
    assert ["partial_response" in each for each in forms] == [True, False, True, False, False]


def test_a_store_that_is_down_behind_thanos_never_brings_a_query_without_the_parameter():
    asked = []

    def thanos(_, body):
        asked.append(b"partial_response=false" in body)
        error = {"status": "error", "errorType": "execution", "error": "a store is down and partial_response is off"}
        return 422, json.dumps(error).encode()

    with serving(thanos) as address, pytest.raises(QueryError, match="could not run the query: a store is down"):
        ask(Connection(f"http://{address}"))
    assert asked == [True]


@pytest.mark.parametrize(
    "query",
    [
        "up",
        'up{namespace="other"}',
        'up{namespace=~"$namespace|other"}',
        'up{namespace!="$namespace"}',
        'up{namespace="$namespace" or job="x"}',
        'up{namespace="$namespace"} or up',
        'up{namespace="$namespace"} * on() scalar(max_over_time(rate(up[1m])[5m:]))',
        'topk(scalar(up), up{namespace="$namespace"})',
        '-(up) # {namespace="$namespace"}',
        '{__name__=~".+"}',
        "up{",
        'up{namespace="$namespace"} default up',
        'WITH (f = {namespace="$namespace"}) up',
        r'up{job=~"\\Q*\\E"}',
        "rate(up[1m * 2])",
        'up{job=~\'",namespace="$namespace"\'}',
        'up{namespace="$namespace"} # \r + up{namespace="$namespace",a=`\n or up # `}',
        'up{namespace="$namespace",a=`\\`,b=`} or up # `}',
    ],
)
def test_a_confined_query_cannot_read_beyond_its_namespace(query):
    with pytest.raises(QueryError, match="confined to their namespace"):
        ask(Connection(None), query, LABELS)


@pytest.mark.own_operator
def test_the_operator_takes_credentials_and_confinement_from_its_variables(shop, without, tmp_path):
    (tmp_path / "token").write_text("it")
    settings = {"PROMETHEUS_TOKEN_FILE": tmp_path / "token", "PROMETHEUS_HEADERS": "X-Scope-OrgID: team a\r\nA: b\n"}
    with (
        without("operator"),
        gateway(shop.stack, ["it"]) as address,
        programs.operator(shop.stack, PROMETHEUS_URL=f"http://{address}", CONFINE_QUERIES="true", **settings),
    ):
        signals = [manifests.signal("errors"), manifests.signal("all", query="count(level)")]
        incident = shop.trouble(manifests.RESTART, signals=signals)
        incident.proposal()
        errors, everyone, _ = incident.status.evidence.signals
        assert (errors.value, everyone.value) == ("1", None)
        assert 'give level namespace="$namespace"' in everyone.note
        conditions = until(lambda: shop.api.get("RemediationPolicy", "all")["status"].get("conditions"), "its status")
        assert conditions[0]["reason"] == "Unconfined"


def exposition(namespace, bad):
    """The series that each exporter documents. Counters grow with the clock."""
    now, pod = time.time(), f'namespace="{namespace}",pod="web-1",container="app"'
    lines = [
        f"kube_pod_container_status_restarts_total{{{pod}}} {now * 10 * bad}",
        f"container_memory_working_set_bytes{{{pod}}} {95 if bad else 50}",
    ]
    if namespace != "unlimited":
        lines += [
            f'kube_pod_container_resource_limits{{{pod},resource="memory"}} 100',
            f"container_cpu_cfs_periods_total{{{pod}}} {now}",
            f"container_cpu_cfs_throttled_periods_total{{{pod}}} {now * bad / 2}",
        ]
    renamed = "exported_" if namespace.endswith("renamed") else ""
    nginx = f'{renamed}namespace="{namespace}",{renamed}service="web"'
    mesh = f'reporter="source",destination_workload_namespace="{namespace}",destination_workload="web"'
    for code in ("200", "503") if bad else ("200",):
        lines.append(f'nginx_ingress_controller_requests{{{nginx},status="{code}"}} {now}')
        lines.append(f'istio_requests_total{{{mesh},response_code="{code}"}} {now}')
    for seconds, count in ((0.5, now * (not bad)), (5, now), (float("inf"), now)):
        lines.append(f'nginx_ingress_controller_request_duration_seconds_bucket{{{nginx},le="{seconds}"}} {count}')
        lines.append(f'istio_request_duration_milliseconds_bucket{{{mesh},le="{seconds * 1000}"}} {count}')
    return "\n".join([*lines, ""])


def mesh_calls(namespace, reporter, workload, code, grpc):
    """One kind of call to the Service web, beside as many that succeed."""
    lines = []
    for to, status, grpc_status in {("web", "200", ""), (workload, code, grpc)}:
        labels = {
            "reporter": reporter,
            "destination_service_name": "web",
            "destination_service_namespace": namespace,
            "destination_workload": to,
            "destination_workload_namespace": "unknown" if to == "unknown" else namespace,
            "response_code": status,
            "grpc_response_status": grpc_status,
        }
        pairs = ",".join(f'{name}="{value}"' for name, value in labels.items())
        lines.append(f"istio_requests_total{{{pairs}}} {time.time()}\n")
    return "".join(lines)


# The call, and the share of errors that it makes.
MESH = {
    "grpc-ok": (("source", "web", "200", "0"), 0),
    "grpc-not-found": (("source", "web", "200", "5"), 0),
    "grpc-internal": (("source", "web", "200", "13"), 0.5),
    "counted-once": (("source", "web", "503", "14"), 0.5),
    "no-healthy-host": (("source", "unknown", "503", ""), 0.5),
    "no-healthy-grpc-host": (("source", "unknown", "200", "14"), 0.5),
    "another-workload": (("source", "web-canary", "503", ""), 0),
    "ambient-ok": (("waypoint", "web", "200", ""), 0),
    "ambient": (("waypoint", "web", "500", ""), 0.5),
}


def test_the_shipped_signals_tell_good_from_bad_and_from_missing(shop, tmp_path):
    files = sorted((SHIPPED / "signals").glob("*.yaml"))
    shop.kubectl("apply", "-f", SHIPPED / "signals")
    signals = [
        each for file in files for each in PolicySpec.model_validate(yaml.safe_load(file.read_text())["spec"]).signals
    ]
    healthy = dict.fromkeys(("good", "good-renamed", "unlimited"), "Healthy")
    states = healthy | dict.fromkeys(("bad", "bad-renamed"), "Unhealthy")

    def metrics(*_):
        usual = [exposition(name, state == "Unhealthy") for name, state in states.items()]
        return 200, "".join([*usual, *(mesh_calls(name, *call) for name, (call, _) in MESH.items())]).encode()

    with serving(metrics) as exporter:
        job = {"job_name": "it", "scrape_interval": "200ms", "static_configs": [{"targets": [exporter]}]}
        with programs.prometheus(shop.stack, tmp_path / "prometheus", {"scrape_configs": [job]}) as address:
            connection = Connection(f"http://{address}")
            until(lambda: ask(connection, "count_over_time(up[1m]) > 3"), "some scrapes")
            reader = Prometheus(connection, LABELS)
            for namespace, state in (states | {"unscraped": "Unknown"}).items():
                scope = dataclasses.replace(SCOPE, namespace=namespace)
                found = {
                    each.name: judge(each, asyncio.run(reader.values(each.query, scope))).state for each in signals
                }
                assert found == dict.fromkeys(found, state), namespace
            errors = next(each.query for each in signals if each.name == "mesh-errors")
            for namespace, (_, share) in MESH.items():
                read = asyncio.run(reader.values(errors, dataclasses.replace(SCOPE, namespace=namespace)))
                assert read == [pytest.approx(share, abs=0.05)], namespace
    assert len(signals) == 7
