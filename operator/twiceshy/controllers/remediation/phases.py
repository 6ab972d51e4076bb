"""The one place where a Remediation's phase is stored and announced."""

import structlog

from twiceshy import metrics
from twiceshy.cluster.events import announce
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import Stored
from twiceshy.decide.conditions import set_kstatus
from twiceshy.model.remediation import OPEN, Phase, Remediation, Verdict

FINALIZER = "twiceshy.io/settle"
_WARNINGS = ("Reverting", "Failed", "Relapsed", "Inconclusive", "Overwritten", "Blocked")


async def enter(services: Services, stored: Stored[Remediation], phase: Phase, reason: str, message: str) -> None:
    status, now = stored.model.status, clock()
    is_news = (status.phase, status.reason) != (phase, reason)
    has_ended = phase not in OPEN and phase != status.phase
    status.phase, status.reason, status.message = phase, reason, message
    if phase not in OPEN and is_news:
        status.ended_at = now
    set_kstatus(
        status, "Reconciling" if phase in OPEN else "Ready" if phase == "Verified" else "Stalled", reason, message, now
    )
    await stored.save()
    if has_ended and status.origin and not stored.model.spec.reverts:
        metrics.OUTCOMES.labels(stored.model.spec.type, phase).inc()
    if is_news:
        said = str(status.message)
        structlog.get_logger().info(phase, remediation=stored.model.metadata.name, reason=reason, message=said)
        announce(services.cluster, stored.raw, phase, said, warning=phase in _WARNINGS)


async def end(services: Services, stored: Stored[Remediation], verdict: Verdict) -> None:
    await enter(services, stored, verdict.outcome, verdict.reason, verdict.message)


async def hold(stored: Stored[Remediation], held: bool) -> None:
    others = [name for name in stored.model.metadata.finalizers if name != FINALIZER]
    if held != (others != stored.model.metadata.finalizers):
        await stored.set_finalizers([*others, FINALIZER] if held else others)
