"""See whether a fix holds."""

from twiceshy.controllers.incident.case import Case
from twiceshy.controllers.remediation.overwriting import overwritten
from twiceshy.controllers.remediation.phases import end
from twiceshy.decide import lifecycle, verification
from twiceshy.model.incident import Attempt
from twiceshy.model.remediation import Verdict
from twiceshy.workload.snapshots import autoscaled, drift, interference


async def watch(case: Case) -> None:
    status, proof = case.status, case.status.watched
    assert proof and proof.settings and status.progress
    readings = await case.read(proof)
    status.progress = verification.count(status.progress, readings, [], case.now)
    verdict = verification.watch_verdict(status.progress, proof.settings, case.now)
    attempt = lifecycle.watched_attempt(status)
    if attempt:
        verdict = await _overwritten(case, attempt, verdict) or verdict
    if verdict is None:
        return

    if attempt:
        lifecycle.amend(attempt, verdict, case.now)
        if case.current and case.current.model.metadata.name == attempt.remediation:
            await end(case.services, case.current, verdict)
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


async def _overwritten(case: Case, attempt: Attempt, verdict: Verdict | None) -> Verdict | None:
    assert attempt.left
    # A breach that returns once the autoscaler has taken pods away says nothing about the fix.
    starved = verdict and verdict.outcome == "Relapsed" and autoscaled(attempt.left, case.live) < 0
    scaled = attempt.fix.type == "Scale"
    drifts = drift(attempt.left, case.live) if starved else interference(attempt.left, case.live, scaled=scaled)
    ours = case.current.model if case.current and case.current.model.metadata.name == attempt.remediation else None
    return await overwritten(case.services, ours, case.live, drifts) if drifts else None
