"""How the runs of a CronJob or a Job have ended."""

from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.state.history import SLACK
from twiceshy.state.live import Live
from twiceshy.state.revisions import created_at


def _ending(job: Json, name: str) -> Json | None:
    conditions = job.get("status", {}).get("conditions", [])
    return next((each for each in conditions if (each["type"], each["status"]) == (name, "True")), None)


def _time(live: Live, field: str) -> datetime | None:
    at = live.workload.get("status", {}).get(field)
    return datetime.fromisoformat(at) if at else None


def _is_after(job: Json, live: Live, since: datetime) -> bool:
    """Times are only known to the second, so a run that began close to a change must also have its template."""
    own = next((each for each in live.revisions if each.uid == job["metadata"]["uid"]), None)
    is_current = not own or own.template["spec"] == live.template["spec"]
    return created_at(job) >= since + SLACK * (not is_current)


def failed_run(live: Live, since: datetime | None = None) -> str | None:
    """Says how the last run that has ended failed, if it did and began no earlier than `since`."""
    job = next((each for each in live.runs if _ending(each, "Complete") or _ending(each, "Failed")), None)
    if not job or not (failure := _ending(job, "Failed")) or (since and not _is_after(job, live, since)):
        return None
    # A Job that has succeeded may have been deleted at once.
    if (succeeded_at := _time(live, "lastSuccessfulTime")) and succeeded_at > datetime.fromisoformat(
        failure.get("lastTransitionTime") or job["metadata"]["creationTimestamp"]
    ):
        return None
    return f"Job {job['metadata']['name']} failed: {failure.get('message') or failure.get('reason')}"


def has_succeeded(live: Live, since: datetime) -> bool:
    """Whether a run that began no earlier than `since` has."""
    scheduled_at, succeeded_at = _time(live, "lastScheduleTime"), _time(live, "lastSuccessfulTime")
    if scheduled_at and succeeded_at and since + SLACK < scheduled_at <= succeeded_at:
        return True
    return any(_ending(each, "Complete") and _is_after(each, live, since) for each in live.runs)
