"""See whether a fix holds."""

from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.remediation.consumers import is_harm_suspected, look_for_harm
from twiceshy.controllers.remediation.overwriting import overwritten
from twiceshy.controllers.remediation.phases import end, hold
from twiceshy.controllers.remediation.verification import conclude
from twiceshy.controllers.stored import Stored
from twiceshy.decide import lifecycle, verification
from twiceshy.execute.locks import lock_for_change
from twiceshy.model.incident import Attempt
from twiceshy.model.remediation import Remediation, Verdict
from twiceshy.workload.snapshots import autoscaled, drift, interference


async def watch(case: Case) -> None:
    status, proof = case.status, case.status.watched
    assert proof and proof.settings and status.progress
    readings = await case.read(proof)
    status.progress = verification.count(status.progress, readings, [], case.now)
    verdict = verification.watch_verdict(status.progress, proof.settings, case.now)
    attempt = lifecycle.watched_attempt(status)
    ours = (
        case.current if attempt and case.current and case.current.model.metadata.name == attempt.remediation else None
    )
    if attempt and (changed := await _overwritten(case, attempt, ours, verdict)):
        verdict = changed
    elif attempt and ours and await _harms_others(case, ours):
        return
    if verdict is None:
        return

    if attempt:
        lifecycle.amend(attempt, verdict, case.now)
        if ours:
            await end(case.services, ours, verdict)
    if verdict.outcome == "Verified":
        how = "The recovery held" if not attempt or attempt.confounded else f"{attempt.action} worked and held"
        reason = "Recovered" if not attempt or attempt.confounded else "Fixed"
        lifecycle.enter(status, "Resolved", reason, f"{how}: {verdict.message}", case.now)
        return
    status.progress = None
    if attempt:
        lifecycle.after(case.incident, attempt, proof, readings, case.now)
    else:
        lifecycle.investigate(status, f"The recovery did not hold: {verdict.message}", case.now)


async def _overwritten(
    case: Case, attempt: Attempt, ours: Stored[Remediation] | None, verdict: Verdict | None
) -> Verdict | None:
    assert attempt.left
    # A breach that returns once the autoscaler has taken pods away says nothing about the fix.
    starved = verdict and verdict.outcome == "Relapsed" and autoscaled(attempt.left, case.live) < 0
    scaled = attempt.fix.type == "Scale"
    seen = attempt.left, case.live, attempt.ended_at or attempt.at
    drifts = drift(*seen) if starved else interference(*seen, scaled=scaled)
    return await overwritten(case.services, ours.model if ours else None, case.live, drifts) if drifts else None


async def _harms_others(case: Case, ours: Stored[Remediation]) -> bool:
    """Whether the watch must not end at this look. A kubelet takes a minute or so to bring others a changed file."""
    verdict = await look_for_harm(case.services, ours.model)
    if not verdict or await lock_for_change(case.services.cluster, ours.model.spec, case.live, ours.raw):
        await ours.save()
        return is_harm_suspected(ours.model)
    await hold(ours, True)
    await conclude(case.services, ours, verdict)
    return True
