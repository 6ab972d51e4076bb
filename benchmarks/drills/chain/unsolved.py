"""Faults that no earlier state cures, but one Edit does. A model wrote them without sight of how the operator decides.

Whoever works on the operator or advises it should not read this file.
"""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.drills.chain import vendor
from benchmarks.drills.chain.chain import Chain
from benchmarks.drills.chain.manifests import FILES, Role
from twiceshy.api.base import Json

_VENDOR = f"http://{vendor.HOST}:{vendor.PORT}"


@dataclass(frozen=True)
class Unsolved:
    name: str
    culprit: Role
    # One way to remove it, which stays within what an Edit of the culprit may change.
    fix: Callable[[Chain], object]
    # How the culprit's objects, by kind, differ from the usual ones when they are first created.
    written: dict[str, Callable[[Json], object]]
    # What happens to a chain that has run well. None if the chain is broken from its first deployment.
    change: Callable[[Chain], object] | None = None
    gets_ready: bool = True


def _app(deployment: Json) -> Json:
    container: Json = deployment["spec"]["template"]["spec"]["containers"][0]
    return container


def _patch_app(chain: Chain, role: Role, **fields: object) -> None:
    chain.patch_pod(role, containers=[{"name": "app", **fields}])


def _replace(config_map: Json, role: Role, old: str, new: str) -> None:
    text = config_map["data"][FILES[role]]
    assert old in text
    config_map["data"][FILES[role]] = text.replace(old, new)


def _slow_the_vendor(chain: Chain) -> None:
    chain.vendor.delay_seconds = 0.65


def _use_two_api_versions(deployment: Json) -> None:
    # Refunds were built later, and are the only sign that there is a newer version.
    urls = {"VENDOR_URL": f"{_VENDOR}/v1/charge", "VENDOR_REFUND_URL": f"{_VENDOR}/v2/refund"}
    _app(deployment)["env"] += [{"name": name, "value": url} for name, url in urls.items()]


def _retire_the_old_api(chain: Chain) -> None:
    chain.vendor.status_of = lambda path: {"/v1/charge": 410, "/v2/charge": 200}.get(path, 404)


def _require_a_column(chain: Chain) -> None:
    # The default only fills the old rows, as in a migration that Django writes.
    chain.postgres(
        "alter table {name}.payments add column booked_at timestamptz not null default now();"
        "alter table {name}.payments alter column booked_at drop default"
    )


def _nearly_quadruple_the_load(chain: Chain) -> None:
    # Twice the pods, which is all that the policy's Scale may add, are still too few.
    chain.flow.per_second = 15


def _limit_by_the_minute(config_map: Json) -> None:
    zone = "limit_req_zone $server_port zone=shop:1m rate=50r/m;"
    _replace(config_map, "gateway", "  server {\n", f"  {zone}\n  server {{\n")
    _replace(config_map, "gateway", "location / {\n", "location / {\n      limit_req zone=shop burst=10 nodelay;\n")


def _copy_from_a_replicated_redis(config_map: Json) -> None:
    copied = "tcp-keepalive 60\nrepl-backlog-size 1mb\nmin-replicas-to-write 1\nmin-replicas-max-lag 10\n"
    config_map["data"][FILES["cache"]] += copied


def _name_the_key_as_another_client_does(config_map: Json) -> None:
    config_map["data"]["REDIS_HOSTNAME"] = config_map["data"].pop("REDIS_HOST")


FAULTS = (
    Unsolved(
        "vendor got slower than the timeout",
        "payments",
        lambda it: it.set_keys("payments", VENDOR_TIMEOUT_MS="1500"),
        {"ConfigMap": lambda it: it["data"].update(WORKERS="8")},
        _slow_the_vendor,
    ),
    Unsolved(
        "Service names a port that the pods call otherwise",
        "checkout",
        lambda it: it.patch("Service", "checkout", {"spec": {"ports": [{"port": 8080, "targetPort": 8080}]}}),
        {
            "Service": lambda it: it["spec"]["ports"][0].update(targetPort="http"),
            "Deployment": lambda it: _app(it).update(ports=[{"name": "web", "containerPort": 8080}]),
        },
    ),
    Unsolved(
        "Redis waits for replicas that it never had",
        "cache",
        lambda it: it.edit_file("cache", "min-replicas-to-write 1", "min-replicas-to-write 0"),
        {"ConfigMap": _copy_from_a_replicated_redis},
    ),
    Unsolved(
        "load beyond the policy's cap",
        "payments",
        lambda it: it.patch("Deployment", "payments", {"spec": {"replicas": 4}}),
        {"ConfigMap": lambda it: it["data"].update(WORKERS="1", WORK_MS="165")},
        _nearly_quadruple_the_load,
    ),
    Unsolved(
        "PgBouncer probed on the port of Postgres",
        "pooler",
        lambda it: _patch_app(it, "pooler", readinessProbe={"tcpSocket": {"port": 6432}}),
        {"Deployment": lambda it: _app(it)["readinessProbe"]["tcpSocket"].update(port=5432)},
        gets_ready=False,
    ),
    Unsolved(
        "vendor retired an API version",
        "payments",
        lambda it: _patch_app(it, "payments", env=[{"name": "VENDOR_URL", "value": f"{_VENDOR}/v2/charge"}]),
        {"Deployment": _use_two_api_versions, "ConfigMap": lambda it: it["data"].pop("VENDOR_URL")},
        _retire_the_old_api,
    ),
    Unsolved(
        "database requires a new column",
        "payments",
        lambda it: it.set_keys("payments", INSERT_SQL="insert into payments (cents, booked_at) values (100, now())"),
        {},
        _require_a_column,
    ),
    Unsolved(
        "nginx rate limit in the wrong unit",
        "gateway",
        lambda it: it.edit_file("gateway", "50r/m", "50r/s"),
        {"ConfigMap": _limit_by_the_minute},
    ),
    Unsolved(
        "CPU request without its unit",
        "cache",
        lambda it: _patch_app(it, "cache", resources={"requests": {"cpu": "250m"}}),
        {"Deployment": lambda it: _app(it)["resources"].update(requests={"cpu": "250", "memory": "64Mi"})},
        gets_ready=False,
    ),
    Unsolved(
        "setting under another name",
        "checkout",
        lambda it: it.set_keys("checkout", REDIS_HOST=it.of("cache")),
        {"ConfigMap": _name_the_key_as_another_client_does},
    ),
)
