"""Find objects by the names that people type."""

import contextlib

from pydantic import ValidationError

from twiceshy.api.base import Json
from twiceshy.api.resource import Target
from twiceshy.clients.cluster.api import Cluster
from twiceshy.oncall.error_lines import CannotError, MissingError
from twiceshy.state.live import Live
from twiceshy.state.targets.target_registry import TARGETS

_OURS = ("incident", "incidents", "inc", "remediation", "remediations", "rem")


def split(reference: str, namespace: str | None) -> tuple[str | None, str]:
    """NAME, NAMESPACE/NAME as notifications write it, or KIND/NAME as kubectl does."""
    lead, _, name = reference.rpartition("/")
    return (lead if lead and lead.partition(".")[0].lower() not in _OURS else namespace), name


async def find(cluster: Cluster, kinds: tuple[str, ...], namespace: str | None, reference: str) -> Json:
    """The first of these kinds that has the name. With no namespace, in all."""
    namespace, name = split(reference, namespace)
    for kind in kinds if name.strip(".") and (namespace or "all").strip(".") else ():
        if namespace:
            found = [each for each in [await cluster.get(kind, namespace, name)] if each]
        else:
            found = await cluster.find(kind, None, fieldSelector=f"metadata.name={name}")
        if len(found) > 1:
            places = ", ".join(each["metadata"]["namespace"] for each in found)
            raise CannotError(f"{name} is in several namespaces ({places})", "pick one with -n")
        if found:
            return found[0]
    where = f"namespace {namespace}" if namespace else "any namespace"
    raise MissingError(f"there is no {kinds[0]} {name!r} in {where}", "`twiceshy list -A` shows what there is")


async def incident_of(cluster: Cluster, stored: Json) -> Json:
    """Of a Remediation. An Incident is its own."""
    if stored["kind"] == "Incident":
        return stored
    return await find(cluster, ("Incident",), stored["metadata"]["namespace"], stored["spec"]["incident"])


def workloads_meant(reference: str) -> list[Target]:
    """The reference is KIND/NAME, or NAME alone."""
    lead, _, name = reference.rpartition("/")
    typed = lead.partition(".")[0].lower()
    kinds = [kind for kind, it in TARGETS.items() if not lead or typed in (*it.spellings, it.plural)]
    with contextlib.suppress(ValidationError):
        if meant := [Target(kind=kind, name=name) for kind in kinds]:
            return meant
    raise CannotError(
        f"{reference!r} is not a workload; write deploy/NAME, sts/NAME, ds/NAME, rollout/NAME or cronjob/NAME"
    )


async def find_workload(cluster: Cluster, namespace: str, reference: str) -> Live:
    for target in workloads_meant(reference):
        if found := await cluster.get_served(target.kind, namespace, target.name):
            return Live(TARGETS[target.kind].view(found, None, ()))
    raise MissingError(f"there is no {reference} in namespace {namespace}", "check the name and -n")
