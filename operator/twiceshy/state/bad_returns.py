"""Whether taking a change back would bring back a state that was Bad."""

import json
from datetime import datetime

from twiceshy.api.checkpoint import Checkpoint, State
from twiceshy.api.remediation import Change
from twiceshy.state.fields import GoneError
from twiceshy.state.history import History
from twiceshy.state.live import Live
from twiceshy.state.sealing import SEAL
from twiceshy.state.states import state_digest, state_of
from twiceshy.state.templates import without_stamps
from twiceshy.state.writes import after, reverse


def _outline(state: State) -> tuple[str, ...]:
    """Its release and its settings. Secrets are left out, because a person's commands lack the salt of the digests."""
    data = {str(ref): each.data for ref, each in state.parts.items()}
    return tuple(SEAL.sub("", json.dumps(each, sort_keys=True)) for each in (without_stamps(state.template), data))


def _condemns_its_release(it: Checkpoint) -> bool:
    """A person's Bad on a state that brought a release holds for that release with any settings."""
    return it.marked == "Bad" and any(each.aspect == "Release" for each in it.status.changes)


def _told(bad: Checkpoint) -> str:
    return f"{bad.name}, a state that was Bad: {f'so marked by {bad.mark}' if bad.mark else bad.status.message}"


def _replaced_at(history: History, moment: datetime) -> Checkpoint | None:
    # The cluster dates a write to the second.
    moment = moment.replace(microsecond=0)
    ran = (each for each, period in history.runs if period.since < moment <= (period.until or moment))
    return next(ran, None)


def warning_of(applied: list[Change], applied_at: datetime, live: Live, history: History) -> str | None:
    """What to say before these changes are taken back. None if no Bad state would return, whole or in part."""
    same: list[Checkpoint] = []
    released: list[Checkpoint] = []
    try:
        reverted = after(live, reverse(applied))
    except GoneError:
        pass
    else:
        # Replicas are no part of a state.
        if state_digest(reverted, "", history) == state_digest(live, "", history):
            return None
        release, settings = _outline(state_of(reverted, "", history))
        alike = [each for each in history.newest_first if _outline(each.spec.state)[0] == release]
        same = [each for each in alike if _outline(each.spec.state)[1] == settings]
        if release != _outline(state_of(live, ""))[0]:
            released = list(filter(_condemns_its_release, alike))
    replaced = _replaced_at(history, applied_at)
    # Of states that differ only in a secret, the one that was replaced is the one that returns.
    same = [replaced] if replaced and replaced in same else same
    if bad := next((each for each in same if each.verdict == "Bad"), None):
        return f"A revert brings back {_told(bad)}"
    if released and not any(each.marked for each in same):
        return f"A revert brings back the release of {_told(released[0])}"
    if replaced and replaced.verdict == "Bad" and not any(each.verdict == "Good" for each in same):
        return f"A revert brings back values of {_told(replaced)}"
    return None
