"""Make signals of the rules behind an Incident's alerts. Only Prometheus is believed, and never the Incident."""

from twiceshy.controllers.services import Services
from twiceshy.evidence.signals import scope_now
from twiceshy.intake.locating import Locator, namespaces_with
from twiceshy.intake.progress import Try
from twiceshy.model.incident import AlertRule, Incident, IncidentAlert
from twiceshy.model.signals import Signal
from twiceshy.prometheus.alert_rules import Firing, UnusableError, firing, narrowing_labels, signals_of
from twiceshy.prometheus.narrowing import ANY_POD, OUTCOME_LABEL
from twiceshy.prometheus.reader import BadQueryError, QueryError
from twiceshy.workload.live import Live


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
    rules = await services.listings.share("rules", services.prometheus.rules)
    if not (it := firing(rules, alert.labels)):
        raise UnusableError("no rule of this Prometheus fires with the alert's name and labels")
    if not await _is_about(services, it, live):
        raise UnusableError(f"by the labels that it has in Prometheus, it is not about {live.target}")
    signals, labels = signals_of(it, rules), narrowing_labels(it)
    for signal in signals:
        series = await services.prometheus.series(signal.query, scope_now(live))
        if not series:
            raise UnusableError("narrowed to this workload, its expression gives no data")
        given = (pair for each in series for pair in each["metric"].items() if not OUTCOME_LABEL.search(pair[0]))
        if stray := next((name for name, value in given if labels.get(name, value) not in (value, ANY_POD)), None):
            raise UnusableError(f"its expression cannot be narrowed to the alert's label {stray}")
    return signals


async def _is_about(services: Services, it: Firing, live: Live) -> bool:
    settings = services.settings
    references, namespace = settings.alert_labels.references(it.labels), settings.alert_labels.namespace_of(it.labels)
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
