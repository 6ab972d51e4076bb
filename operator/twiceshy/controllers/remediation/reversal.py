"""Read what a revert that a person asked for depends on, and check an approved one against today."""

from twiceshy.actions.plan import RuledOutError
from twiceshy.controllers.remediation.consumers import read_before
from twiceshy.controllers.remediation.target import read_target
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import load_own
from twiceshy.decide import gate, reversal
from twiceshy.decide.readings import last_known
from twiceshy.decide.rules import merge
from twiceshy.decide.verification import calm
from twiceshy.evidence.applications import read_applications
from twiceshy.evidence.neighbours import ADMISSION, CONSUMERS, read_surroundings
from twiceshy.evidence.objects import read_policies, read_remediations
from twiceshy.evidence.signals import read_signals
from twiceshy.execute import applier, locks
from twiceshy.model import annotations
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Intent, Remediation, Verdict
from twiceshy.workload.live import Live
from twiceshy.workload.snapshots import snapshot


async def read_request(services: Services, incident: Incident, name: str) -> reversal.RevertRequest:
    """Raises RuledOutError."""
    cluster, meta = services.cluster, incident.metadata
    _refuse_while_proving(incident)
    made = [attempt.remediation for attempt in incident.status.attempts if attempt.remediation and attempt.ran]
    if name not in made:
        raise RuledOutError(f"the Remediations of this Incident that ran are: {', '.join(made) or 'none'}")
    if not (original := await load_own(cluster, meta.namespace, name, meta.uid)):
        raise RuledOutError("it was deleted, and with it the values to restore")
    remediations, policies = (
        await read_remediations(cluster, meta.namespace),
        await read_policies(cluster, meta.namespace),
    )
    if not (live := await read_target(services, original.model)):
        raise RuledOutError(f"{original.model.spec.target} was deleted or replaced")
    if active := await locks.active_incident(cluster, live.workload):
        _refuse_while_proving(Incident.model_validate(active))
    applications = await read_applications(cluster, live, services.settings.argocd_namespace)
    is_shared = any(each.kind == "ConfigMap" for each in original.model.spec.changes)
    surroundings = await read_surroundings(cluster, meta.namespace, ADMISSION + CONSUMERS if is_shared else ADMISSION)
    rules = merge(policies, live.labels, incident.spec.signals)
    return reversal.RevertRequest(original.model, remediations, live, rules, applications, surroundings)


def _refuse_while_proving(incident: Incident) -> None:
    if incident.status.phase in ("Remediating", "Watching"):
        name = incident.metadata.name
        raise RuledOutError(f"a fix is still being proven in {name}; wait, or close it with {annotations.RESOLVED}")


async def prepare(
    services: Services, remediation: Remediation, incident: Incident, live: Live
) -> tuple[Intent, Live] | Verdict:
    """Needs the locks."""
    spec, origin = remediation.spec, remediation.status.origin
    assert spec.reverts and spec.verification.settings and origin
    # First, so that the objects are fresh however slow Prometheus is.
    readings = await read_signals(
        services.prometheus, live, spec.verification.signals, calm(spec.verification.settings), clock()
    )
    consumers = await read_before(services, live.namespace, spec)
    try:
        request = await read_request(services, incident, spec.reverts)
    except RuledOutError as reason:
        return gate.stale(str(reason))
    if objection := reversal.objection(request, remediation, clock()):
        return objection
    intent = Intent(
        at=clock(),
        changes=spec.writes,
        baseline=last_known(readings, origin.situation.signals),
        expected=snapshot(await applier.write(services.cluster, request.live, spec.writes, dry_run=True)),
        verification=request.rules.settings.verification,
        consumers=consumers,
    )
    return intent, request.live
