"""Which pods have the state that was applied last. An edited variable reaches only containers that start later."""

from dataclasses import dataclass
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.state.history import SLACK, History
from twiceshy.state.live import Live
from twiceshy.state.pods import container_statuses, is_ready
from twiceshy.state.revisions import created_at


@dataclass(frozen=True)
class Uptake:
    # When the first pod had it. None if none has.
    began_at: datetime | None
    is_complete: bool


def started_at(pod: Json) -> datetime:
    starts = (each.get("state", {}).get("running", {}).get("startedAt") for each in container_statuses(pod))
    return max([created_at(pod), *map(datetime.fromisoformat, filter(None, starts))])


def uptake(history: History, live: Live) -> Uptake:
    periods = history.current.status.periods
    latest = periods[0]
    if not latest.needs_new_pods or not live.pods:
        return Uptake(latest.since, is_complete=True)

    def has_it(pod: Json) -> bool:
        at = started_at(pod)
        # One that is not ready is about to start again, or cannot for want of what was changed.
        return not is_ready(pod) or any(
            (not each.after or each.since - SLACK * (not each.by) <= at) and (not each.until or at < each.until)
            for each in periods
        )

    starts = [max(started_at(pod), latest.since) for pod in live.pods if has_it(pod)]
    return Uptake(min(starts, default=None), len(starts) == len(live.pods))
