"""What a message's buttons were shown for. A click counts only while the Incident still offers exactly that."""

from datetime import datetime

from twiceshy.api.base import Model
from twiceshy.api.remediation import Remediation
from twiceshy.oncall.story import Story, why_closed


class Offer(Model):
    namespace: str
    incident: str
    uid: str
    # The UID of the plan that waits, or else when the Incident was escalated.
    plan: str | None = None
    since: datetime | None = None


def open_plan(story: Story) -> Remediation | None:
    return next((each for each in story.plans if not why_closed(each)), None)


def offer_of(story: Story) -> Offer | None:
    meta, status, plan = story.incident.metadata, story.incident.status, open_plan(story)
    if not plan and (not status.needs_a_person or story.is_closed):
        return None
    shown = {"plan": plan.metadata.uid} if plan else {"since": status.since}
    return Offer.model_validate({"namespace": meta.namespace, "incident": meta.name, "uid": meta.uid, **shown})
