"""Prometheus and Hindsight, from this machine and as the operator last found them."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from twiceshy.api.errors import AdvisedError
from twiceshy.clients.cluster.api import Cluster
from twiceshy.clients.memory.bank import Bank, MemoryDownError
from twiceshy.clients.prometheus.reader import Prometheus, QueryError
from twiceshy.oncall.doctor.check import Result
from twiceshy.report.text import counted

_LATELY = timedelta(hours=1)


def _fault(check: str, error: AdvisedError) -> Result:
    if error.is_unset:
        fix = f"{error.advice}, for example to a `kubectl port-forward`"
        return Result(check=check, state="unknown", message=f"{error.cause} on this machine", fix=fix)
    return Result(check=check, state="error", message=error.cause, fix=error.advice or "check its settings")


async def prometheus_answers(prometheus: Prometheus) -> Result:
    try:
        await prometheus.ping()
    except QueryError as error:
        return _fault("Prometheus", error)
    return Result(check="Prometheus", state="ok", message="it answers queries")


async def hindsight_answers(bank: Bank) -> Result:
    try:
        page = await bank.page([], limit=1)
    except MemoryDownError as error:
        return _fault("Hindsight", error)
    return Result(check="Hindsight", state="ok", message=f"the bank {bank.name} holds {counted(page.total, 'record')}")


async def as_the_operator_sees_them(cluster: Cluster, namespace: str | None) -> AsyncIterator[Result]:
    """The operator has settings and a network of its own, and says in status when those fail it."""
    said: dict[str, tuple[str, str]] = {}
    async for incident in cluster.each("Incident", namespace):
        status, name = incident.get("status", {}), "{namespace}/{name}".format(**incident["metadata"])
        for condition in status.get("conditions", []):
            is_current = condition["type"] == "Retained" or status.get("phase") != "Resolved"
            if condition["reason"] == "Unavailable" and is_current:
                said["Hindsight"] = name, condition["message"]
        progress = status.get("progress", {})
        if (at := progress.get("readAt")) and datetime.now(UTC) - datetime.fromisoformat(at) < _LATELY:
            for reading in progress.get("readings", []):
                if reading.get("unanswered") and status.get("phase") != "Resolved":
                    said["Prometheus"] = name, reading["note"]
    for server, (name, message) in said.items():
        fix = "check the operator's own settings and network, which are not this machine's"
        yield Result(check=server, state="error", message=f"the operator says in {name}: {message}", fix=fix)
