"""The CRDs, the admission policies and the operator's Lease."""

from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime, timedelta

import yaml

from twiceshy.api.base import VERSION, Json
from twiceshy.api.commands import APPROVALS_POLICY
from twiceshy.api.crds import crd_files
from twiceshy.api.suggestion import SUGGESTIONS_POLICY
from twiceshy.clients.cluster.access import Right, may
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.clients.cluster.pauses import read_pauses
from twiceshy.execute import guard
from twiceshy.oncall.doctor.check import Result
from twiceshy.report.text import age

_APPLY_CRDS = "kubectl apply --server-side --force-conflicts -f crds/"
_APPLY_ADMISSION = "kubectl apply -f manifests/admission.yaml"
# This machine's clock is compared with the operator's.
_SKEW = timedelta(seconds=30)


async def crds(cluster: Cluster, namespace: str) -> AsyncIterator[Result]:
    for wanted in (yaml.safe_load(text) for name, text in crd_files().items() if name.endswith(".yaml")):
        name, kind = wanted["metadata"]["name"], wanted["spec"]["names"]["kind"]
        try:
            found = await cluster.get("CustomResourceDefinition", None, name)
        except ApiError as error:
            if not error.denied:
                raise
            if await _is_served(cluster, kind, namespace if wanted["spec"]["scope"] == "Namespaced" else None):
                message = f"you may not read whether {name} is current"
                yield Result(check="CRDs", state="unknown", message=message)
                continue
            found = None
        if not found:
            yield Result(check="CRDs", state="error", message=f"{name} is not installed", fix=_APPLY_CRDS)
        elif lacking := sorted(set(_fields(_schema(wanted))) - set(_fields(_schema(found)))):
            message = f"{name} is older than this twiceshy, and would drop {', '.join(lacking[:3])}"
            yield Result(check="CRDs", state="error", message=message, fix=_APPLY_CRDS)
        else:
            yield Result(check="CRDs", state="ok", message=f"{name} is current")


async def _is_served(cluster: Cluster, kind: str, namespace: str | None) -> bool:
    """Says whether the API server serves the kind, as far as the caller's rights show."""
    try:
        await cluster.find(kind, namespace, limit="1")
    except ApiError as error:
        if error.status != 404 and not error.denied:
            raise
        return error.denied
    return True


def _schema(crd: Json) -> Json:
    served = [each for each in crd["spec"]["versions"] if each["name"] == VERSION and each["served"]]
    return dict(served[0]["schema"]["openAPIV3Schema"]) if served else {}


def _fields(node: Json, path: str = "") -> Iterator[str]:
    for name, child in node.get("items", node).get("properties", {}).items():
        yield f"{path}{name}"
        yield from _fields(child, f"{path}{name}.")


async def admission(cluster: Cluster, namespace: str) -> AsyncIterator[Result]:
    guards = {
        APPROVALS_POLICY: "no approval is honoured",
        "twiceshy-policies": "a policy can be written without the verb `approve`",
        "twiceshy-pauses": "anyone who can write pauses can pause and resume without the verb `approve`",
        "twiceshy-checkpoints": "others than the operator may write Checkpoints",
        SUGGESTIONS_POLICY: "every Suggestion is refused",
    }
    for name, without in guards.items():
        holds, how = await _is_bound(cluster, name), "is bound, and denies"
        if name == APPROVALS_POLICY and await may(cluster, Right("create", "incidents"), namespace):
            body = {"metadata": {"generateName": "doctor-", **guard.forged_name("doctor")}, "spec": {"summary": "-"}}
            holds = await guard.is_refused(cluster.create("Incident", namespace, body, dry_run=True))
            how = "refused a forged decision in a dry run"
        if holds is None:
            yield Result(check="Admission", state="unknown", message=f"you may not read or try the policy {name}")
        elif holds:
            yield Result(check="Admission", state="ok", message=f"{name} {how}")
        else:
            message = f"{name} is not in force, so {without}"
            yield Result(check="Admission", state="error", message=message, fix=_APPLY_ADMISSION)


async def _is_bound(cluster: Cluster, name: str) -> bool | None:
    try:
        policy = await cluster.get("ValidatingAdmissionPolicy", None, name)
        binding = await cluster.get("ValidatingAdmissionPolicyBinding", None, name)
    except ApiError as error:
        if not error.denied:
            raise
        return None
    return bool(policy and binding and "Deny" in binding["spec"]["validationActions"])


async def operator(cluster: Cluster) -> AsyncIterator[Result]:
    leases = [each async for each in cluster.each("Lease", None) if each["metadata"]["name"].startswith("twiceshy-")]
    # The locks on workloads are Leases too, and are never renewed.
    elections = [each for each in leases if each["spec"].get("renewTime")]
    led = False
    for lease in elections:
        spec, meta = lease["spec"], lease["metadata"]
        renewed = datetime.fromisoformat(spec["renewTime"])
        until = renewed + timedelta(seconds=spec.get("leaseDurationSeconds", 0)) + _SKEW
        if spec.get("holderIdentity") and datetime.now(UTC) < until:
            led, message = True, f"it renewed the Lease {meta['namespace']}/{meta['name']} {age(renewed)} ago"
            yield Result(check="Operator", state="ok", message=message)
    if not led:
        message = "no operator holds a leader Lease, so none is running, unless it was started with --no-leader-elect"
        fix = "kubectl -n twiceshy-system get pods, and read their logs; or install it, as docs/install.md says"
        yield Result(check="Operator", state="error", message=message, fix=fix)


async def pauses(cluster: Cluster, namespace: str | None) -> AsyncIterator[Result]:
    for pause in (await read_pauses(cluster, namespace, datetime.now(UTC))).lasting:
        yield Result(
            check="Operator", state="warning", message=str(pause), fix=f"when that is over: {pause.resume_command}"
        )
