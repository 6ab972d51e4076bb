"""What is kept of an Incident after the object is gone: its postmortem, and the facts that reports count."""

from typing import Literal

from pydantic import Field

from twiceshy.api.base import Few, Identifier, Many, Model, Name, Text, Time, Word
from twiceshy.api.evidence import LogPattern

Approval = Literal["Person", "Automatic"]


class Postmortem(Model):
    revision: int = 0
    """Counts rewrites, so that memory keeps the latest."""
    summary: Text
    """What happened and how it ended."""
    impact: Few[Text]
    """Which signals were breached, and for how long."""
    timeline: Many[Text]
    """What happened when."""
    root_cause: Few[Text]
    """The diagnosis, and whether a fix bore it out."""
    evidence: Many[Text]
    """What was seen."""
    failed_actions: Many[Text]
    """What did not work."""
    corrections: Many[Text]
    """What people said."""
    successful_remediation: Few[Text]
    """What worked."""
    verification: Few[Text]
    """The proof."""
    prevention: Few[Text]
    """What would stop a repeat."""
    lessons: Many[Text]
    """What to do, and not to do, next time."""


class Tried(Model):
    """The fields of an Incident's attempt that reports count."""

    number: int
    action: Word
    remediation: Identifier | None = None
    at: Time
    ran: bool = False
    outcome: Word | None = None
    reason: Word | None = None
    held: bool = False
    confounded: bool = False
    cut_short: bool = False
    """True if the Incident was closed while this was being watched, and nobody credited it."""
    approval: Approval | None = None
    by: Name | None = None
    suggested: bool | None = None
    found_by: Word | None = None
    """Who first supplied the fix, in this Incident or an earlier one."""
    without_memory: Word | None = None
    swayed_by: Few[Word] = Field(default_factory=list)


class Account(Model):
    namespace: Identifier
    name: Identifier
    uid: Identifier
    workload: Word | None = None
    """As `Deployment web`."""
    summary: Text
    opened_at: Time
    recovered_at: Time | None = None
    phase: Word | None = None
    reason: Word | None = None
    attached: bool = False
    """True if it only followed another Incident of its workload."""
    logs: Few[LogPattern] = Field(default_factory=list)
    usual_logs: Many[Word] | None = None
    """The patterns that its workload also logged while healthy."""
    attempts: Many[Tried] = Field(default_factory=list)
    credited: Word | None = None
    """The action that a person credited with the fix."""
