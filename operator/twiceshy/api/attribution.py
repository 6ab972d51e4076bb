"""Who gets the credit for a recovery."""

from typing import Literal

from twiceshy.api.base import Model, Text, Time

InterventionKind = Literal["Release", "Edit", "Restart", "MorePods", "Nearby", "Other"]


class Intervention(Model):
    """Something that was done to a workload or its neighbours, by anyone, and that could end a fault."""

    kind: InterventionKind
    """What sort of thing was done."""
    what: Text
    """What was done, in words."""
    since: Time
    """When it could first have had an effect."""
    until: Time | None = None
    """By when its effect would have shown. Absent if it had yet to take effect in full."""


class Recovery(Model):
    began: Time
    """The signal that was the last to recover began to improve no earlier than this."""
    began_by: Time
    """It did so no later than this."""
    healthy_at: Time
    """When it was healthy again."""


class Attribution(Model):
    recovery: Recovery | None = None
    """Where the series show the recovery. Absent if they show no lasting breach before it."""
    share: float
    """The fix's share of the credit, from 0 to 1. It teaches a lesson only with more than half."""
    doubt: Text | None = None
    """Why it has less than all."""

    @property
    def is_credited(self) -> bool:
        return self.share > 0.5
