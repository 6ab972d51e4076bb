"""The holds that are still in place. Nothing from Git reaches what they pause."""

from collections.abc import AsyncIterator

from twiceshy.api.conditions import find
from twiceshy.api.delivery import HELD
from twiceshy.clients.cluster.api import Cluster
from twiceshy.evidence.objects import read_remediations
from twiceshy.oncall.doctor.check import Result


async def lasting_holds(cluster: Cluster, namespace: str | None) -> AsyncIterator[Result]:
    for it in await read_remediations(cluster, namespace):
        if (shown := find(it.status, HELD)) and shown.status == "True":
            held = "; ".join(map(str, it.spec.holds))
            fix = shown.message.removeprefix(f"{held}. ")
            message = f"{held}, by the Remediation {it.metadata.namespace}/{it.metadata.name}"
            yield Result(check="Holds", state="warning", message=message, fix=fix)
