"""Turn a site audit's findings into an Incident."""

from twiceshy.api.base import Json
from twiceshy.api.incident import MAX_FINDINGS, IncidentSpec
from twiceshy.api.resource import Target
from twiceshy.clients.cluster.api import Cluster
from twiceshy.sitecheck.result import Audit
from twiceshy.state.live import Live

_DOWN = ("status", "certificate")


async def open_incident(cluster: Cluster, workload: Live, audit: Audit) -> Json:
    """It needs at least one finding. The address goes in as text, and the operator never fetches it."""
    target, findings = workload.target, [f"{each.check}: {each.message}" for each in audit.findings]
    if len(findings) > MAX_FINDINGS:
        findings[MAX_FINDINGS - 1 :] = [f"and {len(findings) - MAX_FINDINGS + 1} more"]
    spec = IncidentSpec(
        summary=f"Site check of {audit.url}: {audit.findings[0].message}"[:2048],
        target=Target(kind=target.kind, name=target.name),
        severity="critical"
        if any(each.level == "error" and each.check in _DOWN for each in audit.findings)
        else "warning",
        findings=findings,
    )
    body = {"metadata": {"generateName": f"{target.name[:40].rstrip('.-')}-site-"}, "spec": spec.to_json()}
    return await cluster.create("Incident", workload.namespace, body)
