"""The story in an Incident's thread."""

from twiceshy.api.base import cut, digest
from twiceshy.api.incident import Moment
from twiceshy.chat.offer import open_plan
from twiceshy.chat.posts import Post
from twiceshy.oncall.story import Story, reasons_of

# The message itself shows these, or they only say that twiceshy is at work.
_UNTOLD = ("Opened", "Investigating", "Remediating")
_MOMENTS = 10
_REASONS = 6
_LONGEST_LINE = 400


def mark_of(moment: Moment) -> str:
    return digest(moment.to_json(), 8)


def news_for(post: Post, story: Story) -> list[str]:
    """What its thread does not have yet."""
    moments = story.incident.status.timeline
    marks = [mark_of(each) for each in moments]
    if post.told in marks:
        moments = moments[marks.index(post.told) + 1 :]
    elif post.told_at:
        moments = [each for each in moments if each.at > post.told_at]
    told = [each for each in moments if each.reason not in _UNTOLD][-_MOMENTS:]
    lines = [f"{each.at:%H:%M:%S} UTC: {each.message}" for each in told]
    if (plan := open_plan(story)) and any(each.reason == "AwaitingApproval" for each in told):
        lines += [*(f"• {each}" for each in reasons_of(plan)[:_REASONS]), f"• If it fails: {plan.spec.rollback}"]
    return [cut(each, _LONGEST_LINE) for each in lines]
