"""A workload's health, for trials, verification, dependencies and a ConfigMap's other consumers alike."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from twiceshy import clock
from twiceshy.api.policy import Verification
from twiceshy.api.signals import Health, Reading, Signal, alert_reading
from twiceshy.choose.rules import MAX_SIGNALS, Rules
from twiceshy.clients.prometheus.reader import QueryError
from twiceshy.controllers.active_alerts import PAST_STEP
from twiceshy.controllers.services import Services
from twiceshy.evidence.series import read_signals
from twiceshy.machine.breaches import Breach
from twiceshy.state.live import Live


def with_incidents_signals(rules: Rules, breaches: Sequence[Breach], since: datetime | None = None) -> Rules:
    """The policy's signals, and those of the workload's open Incidents and of any that was closed `since`."""
    breaches = [each for each in breaches if each.is_open or (since and each.ended and each.ended > since)]
    known = {each.name: each for each in rules.signals}
    brought = [*(each for it in breaches for each in it.from_alerts), *(each for it in breaches for each in it.own)]
    added = {each.name: each for each in reversed(brought) if each.name not in known}
    return replace(rules, signals=[*known.values(), *added.values()][:MAX_SIGNALS], incident_signals=frozenset(added))


async def read_health(
    services: Services, live: Live, signals: list[Signal], settings: Verification, breaches: Sequence[Breach] = ()
) -> Health:
    async def alerts() -> list[Reading] | None:
        try:
            return await services.alerts.on(live, settings.interval)
        except QueryError:
            return None

    readings, active = await asyncio.gather(
        read_signals(services.prometheus, live, signals, settings, clock.now()), alerts()
    )
    told = {name: alert_reading(name, is_firing=True) for each in breaches for name in each.alerts}
    return Health(readings, list((told | {each.name: each for each in active or ()}).values()), active is not None)


async def with_onsets(services: Services, live: Live, alerts: list[Reading]) -> list[Reading]:
    """One that has been active for the whole of the last hour is dated to the start of that."""

    async def dated(alert: Reading) -> Reading:
        try:
            past = await services.alerts.past_of(live, alert, clock.now(), PAST_STEP)
        except QueryError:
            return alert
        return alert.model_copy(update={"healthy_at": max((at for at, gap in past if not gap), default=past[0][0])})

    return list(await asyncio.gather(*map(dated, alerts)))
