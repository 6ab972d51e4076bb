"""Faults that were written without sight of the operator's code."""

from benchmarks.drills.chain.chain import Chain, ChainFault

_BACK = ("restore", "rollback")
# Both replace the pod, which is all that a fault in the running process needs.
_NEW_POD = ("restart", "more-memory")


def _pin_to_a_retired_pool(chain: Chain) -> None:
    # AIOpsLab, assign_non_existent_node. The new pod stays Pending while the old one serves.
    chain.patch_pod("gateway", nodeSelector={"node-pool": "edge-2023"})


def _drop_a_setting(chain: Chain) -> None:
    # ITBench, remove_environment_variables. It is read per request, so the new pod gets ready and then answers none.
    chain.set_keys("checkout", REDIS_HOST=None)


def _set_a_password_by_hand(chain: Chain) -> None:
    # ITBench, valkey_invalid_password. Only the running server has it: redis.conf is as it was.
    chain.redis("CONFIG SET requirepass set-during-an-audit")


def _probe_an_absent_exporter(chain: Chain) -> None:
    # SREGym, liveness_probe_misconfiguration. The pod gets ready and takes over before it is first killed.
    probe = {"tcpSocket": {"port": 9127}, "initialDelaySeconds": 6, "periodSeconds": 3, "failureThreshold": 2}
    chain.patch_pod("pooler", containers=[{"name": "app", "livenessProbe": probe}])


def _rotate_the_vendor_key(chain: Chain) -> None:
    # SREGym, secret_rotation_stale_env_credentials. The Secret is right, and the pod has the key it started with.
    key = "key-that-the-vendor-gave-us-next"
    chain.client.patch("Secret", chain.of("payments"), {"stringData": {"VENDOR_API_KEY": key}})
    chain.vendor.key = key


def _use_up_the_ids(chain: Chain) -> None:
    # SREGym, integer_overflow_primary_key. One more insert succeeds, and none after it.
    chain.postgres(
        "alter table {name}.payments add column id int generated always as identity primary key;"
        "alter table {name}.payments alter column id restart with 2147483647"
    )


FAULTS: tuple[ChainFault, ...] = (
    ChainFault("gateway pinned to a retired node pool", "gateway", _BACK, _pin_to_a_retired_pool),
    ChainFault("checkout loses a setting", "checkout", ("restore",), _drop_a_setting),
    ChainFault("Redis given a password by hand", "cache", _NEW_POD, _set_a_password_by_hand),
    ChainFault("PgBouncer killed by its liveness probe", "pooler", _BACK, _probe_an_absent_exporter),
    # Unlike cache, payments may have had a harmless release, and going back on that replaces the pod too.
    ChainFault("payments holds a rotated key", "payments", _NEW_POD + _BACK, _rotate_the_vendor_key),
    ChainFault("payments table runs out of ids", None, (), _use_up_the_ids),
)
