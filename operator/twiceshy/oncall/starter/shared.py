"""One short policy for the workloads of a namespace that are alike."""

import json
from collections import defaultdict
from collections.abc import Iterator

from twiceshy.model.base import API_VERSION
from twiceshy.oncall.starter.signals import Survey
from twiceshy.workload.live import Live

PREFACE = """\
# Starter policies. Each says what twiceshy may do to the workloads that it selects, and how a fix is proven.
# mode: Observe only says what it would do, and learns from your own fixes. Remediate proposes, for your approval.
# signalsFromAlerts: the rule of the alert that fires is the proof of a fix, with its own threshold.
# actions: all that may ever be done. A step is a share of what a workload has, and a cap a share of what you gave it.
# guesses: how many actions that no evidence speaks for may be tried before a person is asked.
"""
_STEP = "{byPercent: 50, maxPercent: 200}"


def alike(surveys: list[tuple[Live, Survey]]) -> list[list[tuple[Live, Survey]]]:
    groups = defaultdict(list)
    for live, found in surveys:
        groups[tuple(each.signal.model_dump_json() for each in found.candidates)].append((live, found))
    return list(groups.values())


def selector_for(group: list[Live], everything: list[Live], keys: tuple[str, ...]) -> str | None:
    """None if no one label tells them from the rest."""
    own = {each.target.uid for each in group}
    if len(own) == len(everything):
        return "{}"
    for key in (key for key in keys if all(key in each.labels for each in group)):
        values = sorted({each.labels[key] for each in group})
        if not any(each.labels.get(key) in values for each in everything if each.target.uid not in own):
            return f"{{matchExpressions: [{{key: {key}, operator: In, values: {json.dumps(values)}}}]}}"
    return None


def shared_policy(name: str, group: list[Live], selector: str, signals: list[str]) -> Iterator[str]:
    yield f"apiVersion: {API_VERSION}"
    yield "kind: RemediationPolicy"
    yield f"metadata: {{name: {json.dumps(name)}, namespace: {json.dumps(group[0].namespace)}}}"
    yield "spec:"
    yield "  mode: Observe"
    yield f"  selector: {selector}"
    yield "  signalsFromAlerts: true"
    yield from signals
    yield "  actions:"
    yield "  - {name: restore, type: Restore}"
    yield "  - {name: restart, type: Restart}"
    yield "  - {name: rollback, type: RolloutUndo}"
    yield f"  - {{name: scale-up, type: Scale, kinds: [Deployment], scale: {_STEP}}}"
    limited = {
        resource
        for live in group
        for container in live.template["spec"]["containers"]
        for resource in container.get("resources", {}).get("limits", {})
    }
    for resource in (each for each in ("memory", "cpu") if each in limited):
        yield f"  - {{name: more-{resource}, type: Resources, resources: {{{resource}: {_STEP}}}}}"
    yield "  limits: {guesses: 1}"
