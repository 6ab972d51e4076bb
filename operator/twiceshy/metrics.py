"""What /metrics shows. No label takes a name that users choose, so the number of series is fixed."""

import itertools
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from twiceshy.api.actions import ActionType
from twiceshy.api.remediation import Outcome

disable_created_metrics()  # type: ignore[no-untyped-call]

INCIDENTS = Gauge("twiceshy_incidents", "Incidents that exist. Every replica counts them all.", ["phase"])
OUTCOMES = Counter("twiceshy_outcomes", "Remediations that reached an outcome.", ["type", "outcome"])
PROPOSALS = Counter("twiceshy_proposals", "Proposals, by whether memory changed the action.", ["changed_by_memory"])
TIME_TO_PROPOSE = Histogram(
    "twiceshy_time_to_propose_seconds",
    "From an Incident's creation, which is in whole seconds, to its first proposal.",
    buckets=(1, 2, 5, 10, 30, 60, 300),
)
TIME_TO_RECOVER = Histogram(
    "twiceshy_time_to_recover_seconds",
    "From an Incident's creation to the recovery that held. Observed when it is resolved.",
    buckets=(60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 86400),
)
RECORDS_WAITING = Gauge("twiceshy_records_waiting", "Records that Hindsight has not stored yet.")
RECORDS_DROPPED = Counter("twiceshy_records_dropped", "Records let go before they were stored, to be sent again later.")
ERRORS = Counter("twiceshy_dependency_errors", "Calls that another system failed or did not answer.", ["dependency"])
ALERT_REQUESTS = Counter("twiceshy_alert_requests", "Answers of /alerts.", ["code"])
LEADER = Gauge("twiceshy_leader", "1 on the replica that acts.")
FORBIDDEN_NAMESPACES = Gauge("twiceshy_forbidden_namespaces", "Namespaces to serve that the operator may not watch.")

# From zero, or `increase` would miss the first of each.
for _labels in itertools.product(get_args(ActionType), get_args(Outcome)):
    OUTCOMES.labels(*_labels)
for _changed in ("true", "false"):
    PROPOSALS.labels(_changed)
for _dependency in ("kubernetes", "prometheus", "hindsight", "notifications", "git"):
    ERRORS.labels(_dependency)
for _code in (200, 400, 401, 404, 413, 503):
    ALERT_REQUESTS.labels(_code)
