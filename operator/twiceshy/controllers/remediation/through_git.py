"""With `delivery: Git` nothing is written: the Remediation waits for its values to arrive."""

from datetime import datetime

from twiceshy.controllers.remediation.phases import end, enter
from twiceshy.controllers.remediation.target import read_target
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide import arrival, gate
from twiceshy.decide.rules import merge
from twiceshy.evidence.objects import read_policies
from twiceshy.model.commands import export_command
from twiceshy.model.incident import Incident
from twiceshy.model.remediation import Intent, Remediation
from twiceshy.model.signals import Progress
from twiceshy.workload.snapshots import snapshot


def how_to_deliver(remediation: Remediation) -> str:
    command = export_command(remediation.metadata.namespace, remediation.metadata.name)
    return f"twiceshy will not patch it; merge the kustomize patch from: {command}"


async def wait(services: Services, stored: Stored[Remediation], incident: Incident) -> datetime | None:
    spec, status, now = stored.model.spec, stored.model.status, clock()
    origin, settings = status.origin, spec.verification.settings
    assert origin and settings
    if not (live := await read_target(services, stored.model)):
        await end(services, stored, gate.stale(f"{spec.target} was deleted or replaced"))
        return None
    rules = merge(await read_policies(services.cluster, live.namespace), live.labels, [])
    in_place = arrival.is_in_place(spec, live)
    if in_place and arrival.has_reached_pods(spec, status.stale_revision or origin.revision, live):
        status.stale_revision = arrival.newest_revision(live)
        baseline = incident.status.baseline
        allowed = rules.allowed.get(spec.action)
        status.intent = Intent(
            at=now - settings.interval,  # since the last look
            changes=spec.writes,
            baseline=baseline.signals if baseline else origin.situation.signals,
            expected=snapshot(live),
            verification=settings,
            keep_on_failure=bool(allowed and allowed.action.on_failure == "Keep"),
            confounded=arrival.came_with_more(spec, origin, live),
            consumers=origin.consumers,
        )
        status.progress = Progress(started_at=now)
        await enter(services, stored, "Verifying", "RollingOut", "the change has arrived; waiting for the rollout")
        return now

    still_wanted = rules.settings.delivery == "Git" and spec.action in rules.allowed
    if why := arrival.third_value(spec, live) if still_wanted else "the policy has changed":
        await end(services, stored, gate.stale(why))
        return None
    if in_place:
        message = "the values have arrived, but no pod has read them; merge the patch's restart annotation too"
        await enter(services, stored, "Proposed", "WaitingForNewPods", message)
    else:
        if status.stale_revision or arrival.newest_revision(live) != origin.revision:
            status.stale_revision = arrival.newest_revision(live)
        await enter(services, stored, "Proposed", "WaitingForGit", how_to_deliver(stored.model))
    return now + settings.interval
