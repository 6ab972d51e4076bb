"""Follow a hold whose Incident was deleted.

Deleting an Incident needs no approval, so it must not deploy anything. Lifting a hold has the GitOps tool undo the fix.
The hold is therefore lifted only when it protects nothing any more, and until then people are reminded of it.
"""

from collections.abc import Awaitable
from datetime import datetime, timedelta
from typing import Literal, TypeVar

import structlog

from twiceshy import clock
from twiceshy.api.loose_ends import HeldFix, LooseEnds
from twiceshy.api.remediation import IN_FLIGHT, Remediation
from twiceshy.clients.cluster.api import ApiError
from twiceshy.clients.cluster.events import announce
from twiceshy.controllers.owed_work import amend
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import Stored, load
from twiceshy.evidence.objects import read_live
from twiceshy.execute import holds
from twiceshy.gitops.routes import signature
from twiceshy.report.notices import left_hold_in_words, notices_of_left_hold
from twiceshy.report.notifier import Topic
from twiceshy.state.live import Live
from twiceshy.state.writes import amounts_to, reverse

# When a namespace is deleted, its workloads go a moment after its Incidents.
_GRACE = timedelta(seconds=10)
# The API server keeps an Event for an hour.
_EVENT_EVERY = timedelta(minutes=50)
_GIVE_UP_AFTER = timedelta(days=1)
_Value = TypeVar("_Value")


async def _unless_forbidden(reading: Awaitable[_Value]) -> _Value | Literal[False]:
    try:
        return await reading
    except ApiError as error:
        if not error.denied:
            raise
        return False


async def follow_left_hold(services: Services, ends: LooseEnds, fix: HeldFix, gone_at: datetime) -> None:
    fix, cluster, now = fix.model_copy(), services.cluster, clock.now()
    found = await _unless_forbidden(load(cluster, Remediation, ends.namespace, fix.remediation))
    plan = found if found and found.model.metadata.uid == fix.uid else None
    if plan and plan.model.status.phase in IN_FLIGHT:
        return  # it is seen through first, and a revert lifts its hold
    if not fix.lifted_at:
        try:
            await _reconcile(services, ends, fix, plan, gone_at)
        except ApiError as error:
            if not error.denied:
                raise
            # A hold that cannot even be read was most likely deleted with its namespace.
            if now >= gone_at + _GIVE_UP_AFTER:
                lift = [each.lift_command for each in fix.holds]
                structlog.get_logger().warning("a hold is no longer followed", error=str(error), lift=lift)
                await amend(services, ends, lambda it: it.replace_fix(fix.uid, None))
            return
    topic, notifier = Topic(ends.namespace, fix.remediation, fix.uid), services.notifier
    is_news = fix.told_at or fix.lifted_because
    notices = notices_of_left_hold(ends, fix, now, has_remediation=bool(plan)) if is_news else []
    # A page is noted as open before it is sent, so that it is resolved whenever the operator stops.
    fix.notified = notifier.receipts(topic, notices, [*fix.notified, *notifier.open_pages(notices, fix.notified)])
    await amend(services, ends, lambda it: it.replace_fix(fix.uid, fix))
    notifier.offer(topic, notices, fix.notified)
    if fix.lifted_at and plan:
        await cluster.delete(plan.raw)
    if fix.lifted_at and not notifier.has_backlog(topic):
        await amend(services, ends, lambda it: it.replace_fix(fix.uid, None))


async def _reconcile(
    services: Services, ends: LooseEnds, fix: HeldFix, plan: Stored[Remediation] | None, gone_at: datetime
) -> None:
    cluster, now, ours = services.cluster, clock.now(), signature(ends.namespace, fix.remediation)
    if not (lasting := [each for each in fix.holds if ours in await holds.signed_by(cluster, each)]):
        fix.lifted_at = now
        return
    fix.holds, written = lasting, plan.model.spec.written if plan else ()
    live = await _unless_forbidden(read_live(cluster, ends.namespace, fix.target.kind, fix.target.name, written))
    if live is not False and (why := _why_needless(fix, plan.model if plan else None, live)):
        await holds.withdraw(cluster, lasting, ours)
        fix.lifted_at, fix.lifted_because = now, why
        _tell(services, live, "HoldLifted", f"The hold of {fix.remediation} is lifted. Its Incident is gone, and {why}")
    elif now >= (fix.announced_at + _EVENT_EVERY if fix.announced_at else gone_at + _GRACE):
        fix.told_at, fix.announced_at = fix.told_at or now, now
        commands = "; ".join(each.lift_command for each in lasting)
        said = f"{left_hold_in_words(ends.name, fix)}. Once Git has the fix, lift it with: {commands}"
        _tell(services, live or None, "StillHeld", said)


def _why_needless(fix: HeldFix, plan: Remediation | None, live: Live | None) -> str | None:
    """A value that is neither ours nor the old one is someone's own fix, and the hold protects that too."""
    if not live:
        return None if plan and plan.spec.shared_with else f"{fix.target} is gone"
    back = reverse(plan.spec.changes) if plan else []
    return "the fix has been taken back" if back and all(amounts_to(live, it, it.to) for it in back) else None


def _tell(services: Services, live: Live | None, reason: str, message: str) -> None:
    structlog.get_logger().info(reason, message=message)
    if live:
        announce(services.cluster, live.workload, reason, message, warning=reason == "StillHeld")
