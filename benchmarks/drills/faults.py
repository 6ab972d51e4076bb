"""The fault families: how each is brought about, and which action removes it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.drills.service import Service
from twiceshy.sandbox.client import until

# Families with one alert look alike to whoever is paged.
ERRORS = "Requests are failing"
BACKLOG = "The queue is backing up"
RESTARTS = "Containers keep restarting"
NOT_READY = "Pods are not ready"
SYMPTOM = {ERRORS: "errors", BACKLOG: "backlog", RESTARTS: "pods", NOT_READY: "pods"}
_SURGE = 3.5
_USUAL_LOAD_SECONDS = 20


@dataclass(frozen=True)
class Fault:
    name: str
    alert: str
    # None if no allowed action removes it.
    fix: str | None
    cause: Callable[[Service], object]
    uses: tuple[str, ...] = ()
    # True to play it under the policy that `init` writes, which foresees no fault, once the workload has run well.
    unforeseen: bool = False
    hashed_config: bool = False


def _fill_the_pool(service: Service) -> None:
    """The load does it unaided: each new customer takes a connection."""


def _carry_the_usual_load(service: Service) -> None:
    """A surge shows only against the load before it, and this service is a moment old."""
    time.sleep(_USUAL_LOAD_SECONDS)


def _surge(service: Service) -> None:
    _carry_the_usual_load(service)
    service.flow.per_second *= _SURGE


def _surge_that_one_more_pod_meets(service: Service) -> None:
    service.flow.per_second = 12


def _surge_after_a_release(service: Service) -> None:
    _carry_the_usual_load(service)
    service.release(args=["--banner=sale"])
    service.wait_for_rollout()
    service.flow.per_second *= _SURGE


def _surge_after_a_proven_release(service: Service) -> None:
    service.release(args=["--banner=sale"])
    service.wait_until_good(2)
    _surge_that_one_more_pod_meets(service)


def _release_and_botch_the_hotfix(service: Service) -> None:
    service.release(args=["--pricing=v2"])
    until(lambda: "errors" in service.symptoms(), f"the release of {service.name} to fail")
    service.release(image=f"{service.name}:3", args=["--pricing=v2", "--banner=sorry"])
    service.wait_for_rollout()


def _flip_the_flag_and_restart(service: Service) -> None:
    service.turn_on_one_click()
    service.delete_pods()


def _unforeseen(name: str, cause: Callable[[Service], object], *uses: str, fix: str = "restore") -> Fault:
    return Fault(name, ERRORS, fix, cause, uses, unforeseen=True, hashed_config="hash-suffixed" in name)


def _poison_the_cache(service: Service) -> None:
    service.backends["cache"].entries["/prices-1"] = '{"cents": 1'


def _grow_the_catalog(service: Service) -> None:
    service.backends["catalog"].entries["/"] = str(service.numbers.memory_mi * 900)


def _drop_the_connection(service: Service) -> None:
    service.broker.drop_a_connection = True


def _flood_the_queue(service: Service) -> None:
    service.broker.per_second = 50


def _poison_the_queue(service: Service) -> None:
    service.broker.poisoned = True


def _delete_the_secret(service: Service) -> None:
    service.client.delete("Secret", service.name)
    service.delete_pods()


def _stop(backend: str) -> Callable[[Service], None]:
    return lambda service: service.backends[backend].stop()


def _release(**container: object) -> Callable[[Service], None]:
    return lambda service: service.release(**container)


def _scale_to_zero(service: Service) -> None:
    service.client.patch("Deployment", service.name, {"spec": {"replicas": 0}}, "scale")


STUCK_CONSUMER = Fault("stuck queue consumer", BACKLOG, "restart", _drop_the_connection, ("queue",))
# The same evidence as the stuck consumer, whose fix no longer works.
POISON_MESSAGE = Fault(
    "stuck consumer, restart no longer helps", BACKLOG, "skip-invalid", _poison_the_queue, ("queue",)
)

FAULTS = (
    STUCK_CONSUMER,
    Fault("connection exhaustion", ERRORS, "smaller-pool", _fill_the_pool, ("database",)),
    Fault("memory leak", RESTARTS, "no-tracing", _stop("collector"), ("collector",)),
    Fault("required dependency down", ERRORS, None, _stop("ledger"), ("ledger",)),
    Fault("surge after a harmless release", ERRORS, "scale", _surge_after_a_release),
    Fault("bad release", ERRORS, "undo", _release(args=["--pricing=v2"])),
    Fault("crash on start", RESTARTS, "undo", _release(env=[{"name": "REQUEST_TIMEOUT", "value": "2s"}])),
    Fault("bad probe", NOT_READY, "undo", _release(readinessProbe={"httpGet": {"path": "/health"}})),
    Fault("data outgrew the memory limit", RESTARTS, "more-memory", _grow_the_catalog, ("catalog",)),
    Fault("traffic surge", ERRORS, "scale", _surge),
    Fault("failing dependency", ERRORS, "no-recommendations", _stop("recommendations"), ("recommendations",)),
    Fault("poisoned cache", ERRORS, "clear-cache", _poison_the_cache, ("cache",)),
    Fault("queue flood", BACKLOG, "scale", _flood_the_queue, ("queue",)),
    Fault("bad feature flag", ERRORS, "flag-off", _flip_the_flag_and_restart),
    Fault("scaled to zero", NOT_READY, "scale", _scale_to_zero),
    Fault("deleted Secret", NOT_READY, None, _delete_the_secret),
    _unforeseen("edited ConfigMap value", lambda it: it.edit_settings(REQUEST_TIMEOUT="-2"), "ledger"),
    _unforeseen("removed ConfigMap key", lambda it: it.edit_settings(CACHE_GENERATION=None)),
    _unforeseen("flag flipped in a mounted file", Service.turn_on_one_click),
    _unforeseen("new hash-suffixed ConfigMap", lambda it: it.generate_settings(REQUEST_TIMEOUT="0"), "ledger"),
    _unforeseen("bad release and bad hotfix", _release_and_botch_the_hotfix),
    _unforeseen("Deployment created again with a mistake", lambda it: it.create_again(args=["--pricing=v2"])),
    _unforeseen("surge after a release that passed its trial", _surge_after_a_proven_release, fix="scale"),
)
