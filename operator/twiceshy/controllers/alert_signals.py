"""Make signals of the rules behind an Incident's alerts. Only Prometheus is believed, and never the Incident."""

import functools

from twiceshy import clock
from twiceshy.api.incident import AlertRule, Incident, IncidentAlert
from twiceshy.api.signals import Signal
from twiceshy.clients.prometheus.alert_rules import UnusableError
from twiceshy.clients.prometheus.firing import firing
from twiceshy.clients.prometheus.narrowing import Labels
from twiceshy.clients.prometheus.reader import BadQueryError, QueryError
from twiceshy.clients.prometheus.rule_reading import read_rule
from twiceshy.controllers.services import Services
from twiceshy.evidence.series import read_past, scope_now
from twiceshy.intake.locating import Locator, namespaces_with
from twiceshy.intake.progress import Try
from twiceshy.state.live import Live

_ALERTS_TRIED = 4


async def read_alert_rules(services: Services, incident: Incident, live: Live) -> list[AlertRule]:
    """Those that have given a signal stay as they are, also when their alerts resolve."""
    found = {each.alert: each for each in incident.status.alert_rules or () if each.signals}
    for alert in (each for each in incident.spec.alerts or () if each.id not in found):
        rule = AlertRule(alert=alert.id, name=alert.labels.get("alertname", ""))
        try:
            known = [signal for each in found.values() for signal in each.signals]
            rule.signals = _named_apart(await _signals(services, alert, live), known)
        except (UnusableError, BadQueryError) as error:
            rule.problem = str(error)
        except QueryError as error:
            rule.problem = f"it could not be read: {error}"
        found[alert.id] = rule
    return list(found.values())


async def _signals(services: Services, alert: IncidentAlert, live: Live) -> list[Signal]:
    prometheus, known = services.prometheus, services.settings.alert_labels
    rules = await services.listings.share("rules", prometheus.rules)
    for it in firing(rules, alert.labels)[:_ALERTS_TRIED]:
        labels = it.external | it.labels
        if await _is_about(services, labels, live):
            # A name alone is no proof of whose series they are, since anyone can name a workload.
            confining = () if known.namespace_of(labels) else (*known.namespace_labels, *prometheus.namespace_labels)
            past = functools.partial(read_past, prometheus, live, now=clock.now())
            return await read_rule(prometheus, it, rules, scope_now(live), past, tuple(dict.fromkeys(confining)))
    # The words are the same if it fires for another workload, or anyone could find out which alerts others have.
    raise UnusableError(f"no rule of this Prometheus fires for {live.target} with the alert's name and labels")


async def _is_about(services: Services, labels: Labels, live: Live) -> bool:
    settings = services.settings
    references, namespace = settings.alert_labels.references(labels), settings.alert_labels.namespace_of(labels)
    places = [namespace] if namespace else await namespaces_with(services.cluster, references, settings.namespaces)
    if places != [live.namespace]:
        return False
    target = (await Locator(services.cluster, live.namespace, Try({}), 1).locate(references)).target
    return bool(target and (target.kind, target.name) == (live.target.kind, live.target.name))


def _named_apart(signals: list[Signal], known: list[Signal]) -> list[Signal]:
    """The alerts of several pods give one signal."""
    named = list(known)
    for signal in signals:
        same = next((each for each in named if (each.query, each.healthy) == (signal.query, signal.healthy)), None)
        taken = {"ready", *(each.name for each in named)}
        names = (signal.name, *(f"{signal.name}-{number}" for number in range(2, len(taken) + 2)))
        named.append(same or signal.model_copy(update={"name": next(each for each in names if each not in taken)}))
    return named[len(known) :]
