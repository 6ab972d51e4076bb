"""Whether alerts reach the operator."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from twiceshy.api import annotations
from twiceshy.clients.cluster.api import Cluster
from twiceshy.oncall.doctor.check import Result
from twiceshy.report.text import age

_LONG_AGO = timedelta(days=14)
_FIX = "add the route of docs/alerts.md to Alertmanager, with the operator's token, and send a test alert"


async def alerts_arrive(cluster: Cluster, namespace: str | None) -> AsyncIterator[Result]:
    # An Incident shows it too, to those who may not list Leases and right after an upgrade.
    found = cluster.each("Incident", namespace, metadata_only=True, labelSelector=annotations.FROM_ALERT)
    times = [datetime.fromisoformat(each["metadata"]["creationTimestamp"]) async for each in found]
    if not times or datetime.now(UTC) - max(times) > _LONG_AGO:
        notes = [each["metadata"].get("annotations", {}) async for each in cluster.each("Lease", None)]
        times += [datetime.fromisoformat(it[annotations.LAST_ALERT]) for it in notes if annotations.LAST_ALERT in it]
    if not times:
        message = "no alert has ever arrived, so Incidents open only by hand or from a failed trial"
        yield Result(check="Alerts", state="warning", message=message, fix=_FIX)
    elif datetime.now(UTC) - max(times) > _LONG_AGO:
        yield Result(check="Alerts", state="warning", message=f"none has arrived for {age(max(times))}", fix=_FIX)
    else:
        yield Result(check="Alerts", state="ok", message=f"one arrived {age(max(times))} ago")
