"""The faults that the authors of the diagnosis wrote."""

from benchmarks.drills.chain.chain import Chain, ChainFault

_BACK = ("restore", "rollback")


def _release_without_its_migration(chain: Chain) -> None:
    statement = "insert into payments (cents, currency) values (100, 'EUR')"
    chain.release("payments", env=[{"name": "INSERT_SQL", "value": statement}])


def _call_the_wrong_port(chain: Chain) -> None:
    chain.set_keys("checkout", PAYMENTS_URL=f"http://{chain.of('payments')}:8081/pay")


def _surge(chain: Chain) -> None:
    chain.flow.per_second = 14


def _vendor_answers(chain: Chain, status: int) -> None:
    chain.vendor.status = status


FAULTS = (
    ChainFault("payments released without its migration", "payments", _BACK, _release_without_its_migration),
    ChainFault("checkout calls the wrong port", "checkout", ("restore",), _call_the_wrong_port),
    ChainFault(
        "nginx timeout too short", "gateway", ("restore",), lambda it: it.edit_file("gateway", "2500ms", "25ms")
    ),
    ChainFault("Redis maxmemory too low", "cache", ("restore",), lambda it: it.edit_file("cache", "32mb", "32kb")),
    ChainFault(
        "Redis user loses its rights",
        "cache",
        ("restore",),
        lambda it: it.edit_file("cache", "protected-mode no", "protected-mode no\nuser default on nocommands nopass"),
    ),
    ChainFault(
        "PgBouncer takes no clients",
        "pooler",
        ("restore",),
        lambda it: it.edit_file("pooler", "max_client_conn = 50", "max_client_conn = 0"),
    ),
    ChainFault("Redis scaled to zero", "cache", ("scale-up",), lambda it: it.scale("cache", 0)),
    ChainFault("more load than payments can take", "payments", ("scale-up",), _surge),
    ChainFault("payments leaks its connections", "payments", ("restart",), Chain.leak_connections),
    ChainFault("catalog outgrew checkout", "checkout", ("more-memory",), lambda it: it.redis("SET catalog:mib 52")),
    ChainFault("vendor outage", None, (), lambda it: _vendor_answers(it, 503)),
    ChainFault("vendor rate limit", None, (), lambda it: _vendor_answers(it, 429)),
)
