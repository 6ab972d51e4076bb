"""Count an operator's automatic actions in a Lease, so that its limits outlive restarts and failovers.

As with a lock, a slot is freed by its holder's state and never by the clock.
"""

import asyncio
import contextlib
from datetime import datetime, timedelta

from pydantic import ValidationError

from twiceshy.api.base import Json
from twiceshy.api.remediation import Remediation, RemediationStatus
from twiceshy.clients.cluster.api import ApiError, Cluster
from twiceshy.machine import automatic
from twiceshy.machine.automatic import AutomaticLimits, Run, Runs

_ANNOTATION = "twiceshy.io/automatic-runs"
# In a storm many proposals wait, and one reading answers them all. Only `take` lets an action run, and it reads afresh.
_GOOD_FOR = timedelta(seconds=1)


class SuspendedError(Exception):
    """No action may run without a person. The message says why."""


class AutomaticSlots:
    def __init__(self, cluster: Cluster, lease: tuple[str, str], limits: AutomaticLimits) -> None:
        self._cluster, (self._namespace, self._name), self.limits = cluster, lease, limits
        self._turn = asyncio.Lock()
        self._last: tuple[datetime, Runs] | None = None

    async def is_free(self, remediation_uid: str, now: datetime) -> bool:
        """Raises SuspendedError."""
        async with self._turn:
            runs = self._last[1] if self._last and now < self._last[0] + _GOOD_FOR else await self._update(None, now)
        return self._has_room(runs, remediation_uid, now)

    async def take(self, remediation: Remediation, now: datetime) -> bool:
        """Safe to repeat. Raises SuspendedError."""
        meta = remediation.metadata
        async with self._turn:
            runs = await self._update(Run(namespace=meta.namespace, name=meta.name, uid=meta.uid), now)
        return self._has_room(runs, meta.uid, now)

    def _has_room(self, runs: Runs, uid: str, now: datetime) -> bool:
        if not self.limits.at_once:
            raise SuspendedError("TWICESHY_MAX_AUTOMATIC is 0")
        if why := automatic.suspension(runs, now):
            raise SuspendedError(why)
        return automatic.has_room(runs, uid, self.limits.at_once)

    async def _update(self, newcomer: Run | None, now: datetime) -> Runs:
        try:
            lease = await self._cluster.get("Lease", self._namespace, self._name)
            stored = _runs_in(lease)
            followed = filter(None, await asyncio.gather(*map(self._follow, stored.items)))
            runs = automatic.tallied(stored.model_copy(update={"items": list(followed)}), self.limits.cooldown)
            may_start = newcomer and newcomer not in runs.items and not automatic.suspension(runs, now)
            if newcomer and may_start and automatic.has_room(runs, newcomer.uid, self.limits.at_once):
                runs.items = [*runs.items, newcomer]
            if runs != stored:
                await self._store(lease, runs)
        except ApiError as error:
            if not error.denied and error.status != 404:
                raise
            where = f"the Lease {self._namespace}/{self._name}"
            raise SuspendedError(f"the operator cannot count its automatic actions in {where}: {error}") from error
        self._last = now, runs
        return runs

    async def _follow(self, run: Run) -> Run | None:
        if run.ended_at and run.failed:
            return run
        try:
            found = await self._cluster.get("Remediation", run.namespace, run.name)
        except ApiError as error:
            if not error.denied:
                raise
            found = None  # its namespace is no longer served
        status = found.get("status", {}) if found and found["metadata"]["uid"] == run.uid else None
        return automatic.updated(run, RemediationStatus.model_validate(status) if status else None)

    async def _store(self, lease: Json | None, runs: Runs) -> None:
        notes = {_ANNOTATION: runs.model_dump_json(by_alias=True, exclude_defaults=True)}
        if lease:
            await self._cluster.replace_if_unchanged(lease, {"/metadata/annotations": notes})
        else:
            body = {"metadata": {"name": self._name, "annotations": notes}, "spec": {}}
            await self._cluster.create("Lease", self._namespace, body)


def _runs_in(lease: Json | None) -> Runs:
    with contextlib.suppress(ValidationError):
        return Runs.model_validate_json(
            lease["metadata"].get("annotations", {}).get(_ANNOTATION, "{}") if lease else "{}"
        )
    return Runs()
