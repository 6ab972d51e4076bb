"""Builders of situations and remembered lessons, for tests of the pure layers."""

import itertools
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from support import manifests
from twiceshy.api.actions import Action
from twiceshy.api.evidence import Evidence, LogPattern
from twiceshy.api.incident import Incident
from twiceshy.api.memory import Lesson, Record
from twiceshy.api.policy import RemediationPolicy
from twiceshy.api.resource import PinnedTarget
from twiceshy.api.signals import Reading
from twiceshy.choose.options import fix_of, options
from twiceshy.choose.precedents import Present
from twiceshy.choose.proposal import Recalled, choose
from twiceshy.choose.rules import merge
from twiceshy.diagnose.blamed_changes import in_question
from twiceshy.diagnose.diagnosis import diagnose
from twiceshy.diagnose.situations import situation_of
from twiceshy.machine.tracing import place_of
from twiceshy.state.live import Live, Surroundings

NOW = datetime(2026, 6, 1, tzinfo=UTC)
_numbers = itertools.count()


def reading(name="errors", state="Unhealthy", **fields):
    high = {"direction": "High"} if state == "Unhealthy" else {}
    return Reading(name=name, state=state, value="1", healthy="below 0.5", **high | fields)


def evidence(*logs, signals=None, replicas=1, **fields):
    lines = [LogPattern(pattern=line, count=20) for line in logs]
    return Evidence(at=NOW, signals=signals or [reading()], logs=lines, replicas=replicas, **fields)


def remembered(action, outcome, seen=None, *, days_ago=1, on="web", namespace="shop", instead=None, **lesson):
    number = next(_numbers)
    return Record(
        id=f"record-{number}",
        type="OUTCOME",
        at=NOW - timedelta(days=days_ago),
        namespace=namespace,
        incident=f"past-{number}",
        incident_uid=f"uid-{number}",
        workload=PinnedTarget(kind="Deployment", name=on, uid="then"),
        sentences=["It happened."],
        lesson=Lesson(
            fix=fix_of(Action.model_validate(action)),
            outcome=outcome,
            instead=instead and fix_of(Action.model_validate(instead)),
            situation=situation_of(seen or evidence()),
            **lesson,
        ),
    )


def _stored(obj):
    obj["metadata"] |= {"namespace": "shop", "uid": "now", "creationTimestamp": NOW}
    return obj


def live(replicas=1, pool="40"):
    config_map = _stored(manifests.config_map("web", {"POOL": pool}))
    return Live(_stored(manifests.workload(replicas=replicas))).having(config_map)


def decide(actions, records=(), seen=None, *, workload=None, problem=None, plans=None, limits=None, **recalled):
    """The choice that the operator makes for Deployment shop/web."""
    seen, workload = seen or evidence(), workload or live()
    incident = Incident.model_validate(_stored(manifests.incident()))
    incident.status.evidence, incident.status.target = seen, workload.target
    incident.status.diagnosis = diagnose(seen, (), place_of(incident))
    rules = merge(
        [RemediationPolicy.model_validate(_stored(manifests.policy(*actions, limits=limits or {})))],
        workload.labels,
        [],
    )
    possible = options(rules, workload, Surroundings(), seen.signals, "123")
    possible = [
        replace(it, plan=plan, ruled_out=None) if (plan := (plans or {}).get(it.action.name)) else it for it in possible
    ]
    return choose(incident, rules, possible, Recalled(list(records), problem, **recalled), present(seen))


def present(seen):
    usual = seen.usual_logs or []
    return Present("shop", live().target, "release", situation_of(seen), NOW, usual, bool(in_question(seen)))


def order(choice):
    return [each.option.action.name for each in choice.ranking.ranked]
