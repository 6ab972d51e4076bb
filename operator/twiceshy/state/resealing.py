"""Seal in the Checkpoints of an earlier release what that release left in clear.

A state is known by a digest of its clear values, so this makes no new state.
"""

import itertools
from collections.abc import Mapping

from twiceshy.api import annotations
from twiceshy.api.base import Json
from twiceshy.api.checkpoint import Checkpoint, State
from twiceshy.api.evidence import Difference, RecentChange
from twiceshy.masking import MASK, mask_known, secrets_in
from twiceshy.masking.values import is_quantity
from twiceshy.state.history import History
from twiceshy.state.live import Live
from twiceshy.state.sealing import SEAL, Sealer
from twiceshy.state.state_changes import changes_between, summary_of
from twiceshy.state.states import held_secrets

# Raise it when sealing finds more than before.
SEALING = {annotations.SEALING: "2"}


def is_stale(stored: Json) -> bool:
    return not SEALING.items() <= stored["metadata"].get("annotations", {}).items()


class _Resealer(Sealer):
    """Reads a text as it was, as far as the live objects tell, so that its new seals are those of the live objects."""

    def __init__(self, salt: str, known: list[str], held: set[str]) -> None:
        super().__init__(salt, known)
        self._held: Mapping[str, str] = {Sealer(salt, ()).whole(each): each for each in held if not SEAL.search(each)}

    def whole(self, secret: str) -> str:
        if SEAL.fullmatch(secret):
            return secret
        return super().whole(SEAL.sub(lambda seal: self._held.get(seal[0], seal[0]), secret))

    def again(self, key: str, sealed: str) -> str:
        """What was sealed stays sealed."""
        if SEAL.fullmatch(sealed):
            return sealed
        kept, seals = SEAL.split(sealed), (self._held.get(each, each) for each in SEAL.findall(sealed))
        pieces = [each for pair in itertools.zip_longest(kept, seals, fillvalue="") for each in pair]
        ends = list(itertools.accumulate(map(len, pieces)))
        return self.value(key, "".join(pieces), zip(ends[::2], ends[1::2], strict=True))


def reseal(history: History, stale: set[str], live: Live) -> None:
    """`live` holds the ConfigMaps that still exist, and the workload if that does."""
    checkpoints = [each for each in history.checkpoints if each.name in stale]
    values = [it for each in checkpoints for config in each.spec.state.config_maps for it in config.data.items()]
    # A password that has been replaced since is known only from the states themselves.
    known = [each for each in secrets_in(values) if not SEAL.search(each)]
    held, today = held_secrets(live), live.secrets() if live.workload else []
    for checkpoint in checkpoints:
        state = checkpoint.spec.state
        own = secrets_in(it for config in state.config_maps for it in config.data.items())
        sealer = _Resealer(history.salt, [*today, *(each for each in own if not SEAL.search(each))], held)
        _reseal_state(state, sealer)
        for each in (checkpoint.status.usual and checkpoint.status.usual.logs) or ():
            each.pattern = mask_known(each.pattern, known)
    for checkpoint in checkpoints:
        _retell(checkpoint, history)


def _reseal_state(state: State, sealer: _Resealer) -> None:
    state.template = sealer.template(state.template)
    for config in state.config_maps:
        config.data = {key: sealer.again(key, text) for key, text in config.data.items()}


def _retell(checkpoint: Checkpoint, history: History) -> None:
    status, before = checkpoint.status, history.named(checkpoint.latest.after)
    if not status.changes:
        return
    if before and before is not checkpoint:
        update = {"at": status.changes[0].at, "by": status.changes[0].by}
        changes = changes_between(before.spec.state, checkpoint.spec.state)
        status.changes = [each.model_copy(update=update) for each in changes]
    else:
        status.changes = [_without_values(each, checkpoint.spec.state) for each in status.changes]
    status.summary = summary_of(status.changes)


def _without_values(change: RecentChange, state: State) -> RecentChange:
    """The state before is gone, and with it the file that would tell which of the old values were secrets."""
    if change.aspect != "Config":
        return change
    config = state.parts.get(change.ref) if change.ref else None
    amounts = {key for key, text in (config.data.items() if config else ()) if is_quantity(text)}
    differences = [
        each if each.field in amounts else Difference(field=each.field, from_=MASK, to=MASK)
        for each in change.differences or ()
    ]
    return change.model_copy(update={"differences": differences, "details": [str(each) for each in differences]})
