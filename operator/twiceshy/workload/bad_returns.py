"""Whether taking a change back would bring back a state that was Bad."""

import json
from datetime import datetime

from twiceshy.model.checkpoint import Checkpoint, State
from twiceshy.model.remediation import Change
from twiceshy.workload.changes import after, reverse
from twiceshy.workload.fields import GoneError
from twiceshy.workload.history import History
from twiceshy.workload.live import Live
from twiceshy.workload.sealing import SEAL
from twiceshy.workload.states import state_digest, state_of
from twiceshy.workload.templates import without_stamps


def _outline(state: State) -> str:
    """Its secrets are left out, because a person's commands lack the salt of the digests."""
    data = {each.name: each.data for each in state.config_maps}
    return SEAL.sub("", json.dumps([without_stamps(state.template), data], sort_keys=True))


def _replaced_at(history: History, moment: datetime) -> Checkpoint | None:
    # The cluster dates a write to the second.
    moment = moment.replace(microsecond=0)
    ran = (each for each, period in history.runs if period.since < moment <= (period.until or moment))
    return next(ran, None)


def warning_of(applied: list[Change], applied_at: datetime, live: Live, history: History) -> str | None:
    """What to say before these changes are taken back. None if no Bad state would return, whole or in part."""
    same: list[Checkpoint] = []
    try:
        reverted = after(live, reverse(applied))
    except GoneError:
        pass
    else:
        # Replicas are no part of a state.
        if state_digest(reverted, "") == state_digest(live, ""):
            return None
        outline = _outline(state_of(reverted, ""))
        same = [each for each in history.newest_first if _outline(each.spec.state) == outline]
    replaced = _replaced_at(history, applied_at)
    # Of states that differ only in a secret, the one that was replaced is the one that returns.
    same = [replaced] if replaced and replaced in same else same
    if bad := next((each for each in same if each.status.verdict == "Bad"), None):
        return f"A revert brings back {bad.name}, a state that was Bad: {bad.status.message}"
    if replaced and replaced.status.verdict == "Bad" and not any(each.status.verdict == "Good" for each in same):
        return f"A revert brings back values of {replaced.name}, a state that was Bad: {replaced.status.message}"
    return None
