"""Say in a policy's status what the schema could not catch."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from twiceshy import clock
from twiceshy.api.conditions import find, set_kstatus
from twiceshy.api.policy import PolicySpec, RemediationPolicy
from twiceshy.api.signals import Signal
from twiceshy.clients.cluster.events import announce
from twiceshy.clients.git.settings import GitError
from twiceshy.clients.prometheus.queries import Scope, inspect, pattern_of
from twiceshy.clients.prometheus.reader import BadQueryError, Prometheus, QueryError
from twiceshy.clients.prometheus.syntax import is_unbalanced
from twiceshy.controllers.services import Services
from twiceshy.controllers.stored import load
from twiceshy.evidence.series import guessed_settle
from twiceshy.masking import looks_secret

_WHILE_DOWN = timedelta(seconds=10)
# A query that was refused may pass once the server is upgraded, and one that failed once it is less busy.
_AFTER_AN_ERROR = timedelta(minutes=5)
# The gravest first.
_FAULTS = ("BadQuery", "Unconfined", "SecretValue", "BadRepository")
_REASONS = (*_FAULTS, "Unchecked", "Valid")


@dataclass(frozen=True)
class _Finding:
    reason: str
    text: str = ""
    ask_again: bool = False


async def _outage(prometheus: Prometheus) -> QueryError | None:
    try:
        await prometheus.ping()
    except QueryError as error:
        return error
    return None


async def _check_query(prometheus: Prometheus, signal: Signal, namespace: str, outage: QueryError | None) -> _Finding:
    scope, unparsed = Scope(namespace, "x", pattern_of([])), inspect(signal.query).unparsed
    if refusal := prometheus.refusal(signal.query, scope.for_signal(signal)):
        # It may not be sent, so the server cannot be asked.
        if unparsed and is_unbalanced(signal.query):
            return _Finding("BadQuery", f"fix the query of signal {signal.name}, which is not PromQL ({unparsed})")
        return _Finding("Unconfined", f"signal {signal.name} is not read: {refusal}")
    failure = outage
    try:
        if not outage:
            await prometheus.check(signal.query, scope)
    except BadQueryError as error:
        return _Finding("BadQuery", f"fix the query of signal {signal.name}: {error.fault}", ask_again=True)
    except QueryError as error:
        failure = error
    if failure and unparsed:
        text = f"signal {signal.name} may be wrong ({unparsed}), and only Prometheus can say: {failure}"
        return _Finding("Unchecked", text, ask_again=True)
    guess = guessed_settle(signal)
    return _Finding("Valid", f"{guess}; give it a `settle`" if guess else "", ask_again=bool(failure))


def _secret_values(spec: PolicySpec) -> Iterator[_Finding]:
    for action in spec.actions:
        if patch := action.config_patch:
            for key in (*patch.set, *patch.bump):
                if looks_secret(key, patch.set.get(key)):
                    text = f"action {action.name} can never run, because {key} looks like a secret"
                    yield _Finding("SecretValue", text)


def _repository(services: Services, spec: PolicySpec, namespace: str) -> Iterator[_Finding]:
    """A path with $workload in it can be checked only for a workload, as `doctor` and each pull request do."""
    try:
        if spec.git and spec.git.filled(namespace, "a").path != spec.git.filled(namespace, "b").path:
            services.hosts.listed.named(spec.git.repository)
        elif spec.git:
            services.hosts.listed.for_path(spec.git.repository, namespace, spec.git.filled(namespace, "").path)
    except GitError as error:
        yield _Finding("BadRepository", str(error))


async def reconcile_policy(services: Services, namespace: str, name: str) -> datetime | None:
    """Returns when to reconcile again."""
    stored = await load(services.cluster, RemediationPolicy, namespace, name)
    if not stored:
        return None
    policy, spec, prometheus = stored.model, stored.model.spec, services.prometheus
    is_edited = policy.status.observed_generation != policy.metadata.generation
    was = ready.reason if (ready := find(policy.status, "Ready")) and not is_edited else None
    outage = await _outage(prometheus) if spec.signals else None
    if outage and prometheus.is_configured and was == "BadQuery":
        return clock.now() + _WHILE_DOWN  # the server's last word stands

    findings = [await _check_query(prometheus, each, namespace, outage) for each in spec.signals]
    findings += [*_secret_values(spec), *_repository(services, spec, namespace)]
    findings.append(_Finding("Valid", f"{len(spec.actions)} actions, {len(spec.signals)} signals besides ready"))
    findings.sort(key=lambda each: _REASONS.index(each.reason))
    reason = findings[0].reason
    is_faulty = reason in _FAULTS
    message = "; ".join(each.text for each in findings if each.text and (each.reason in _FAULTS or not is_faulty))
    if ready and reason == was and reason in ("BadQuery", "Unchecked"):
        # VictoriaMetrics puts the time in its errors, and each new message would bring another reconcile.
        message = ready.message
    set_kstatus(policy.status, "Stalled" if is_faulty else "Ready", reason, message, clock.now())
    await stored.save()
    if reason != was:
        announce(services.cluster, stored.raw, reason, message, warning=reason != "Valid")
    if prometheus.is_configured and any(each.ask_again for each in findings):
        return clock.now() + (_WHILE_DOWN if outage else _AFTER_AN_ERROR)
    return None
