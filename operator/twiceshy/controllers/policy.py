"""Say in a policy's status what the schema could not catch."""

from collections.abc import Iterator

from twiceshy.cluster.events import announce
from twiceshy.controllers.services import Services, clock
from twiceshy.controllers.stored import load
from twiceshy.decide.conditions import set_kstatus
from twiceshy.model.masking import looks_secret
from twiceshy.model.policy import PolicySpec, RemediationPolicy
from twiceshy.prometheus.confinement import escape
from twiceshy.prometheus.queries import Scope, fill, inspect


def _faults(spec: PolicySpec, namespace: str, confining_labels: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for signal in spec.signals:
        if error := inspect(signal.query).error:
            yield "BadQuery", f"fix the query of signal {signal.name}, which is not PromQL ({error})"
        elif refusal := escape(fill(signal.query, Scope(namespace, "x", "x")), namespace, confining_labels):
            yield "Unconfined", f"signal {signal.name} is not read: {refusal}"
    for action in spec.actions:
        if patch := action.config_patch:
            for key in (*patch.set, *patch.bump):
                if looks_secret(key, patch.set.get(key)):
                    yield "SecretValue", f"action {action.name} can never run, because {key} looks like a secret"


async def reconcile_policy(services: Services, namespace: str, name: str) -> None:
    stored = await load(services.cluster, RemediationPolicy, namespace, name)
    if not stored:
        return
    policy = stored.model
    is_news = policy.status.observed_generation != policy.metadata.generation
    faults = list(_faults(policy.spec, namespace, services.prometheus.confining_labels))
    reason = faults[0][0] if faults else "Valid"
    counts = f"{len(policy.spec.actions)} actions, {len(policy.spec.signals)} signals besides ready"
    message = "; ".join(text for _, text in faults) or counts
    set_kstatus(policy.status, "Stalled" if faults else "Ready", reason, message, clock())
    await stored.save()
    if is_news:
        announce(services.cluster, stored.raw, reason, message, warning=bool(faults))
