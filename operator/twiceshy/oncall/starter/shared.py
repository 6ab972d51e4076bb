"""One short policy for the workloads of a namespace that are alike."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from twiceshy.api import edits
from twiceshy.api.actions import RestorableKind
from twiceshy.api.base import API_VERSION
from twiceshy.oncall.starter.deliveries import Delivering
from twiceshy.oncall.starter.recipes import Candidate
from twiceshy.oncall.starter.starter_signals import Survey, named_apart
from twiceshy.state.live import Live

PREFACE = """\
# Starter policies. Each says what twiceshy may do to the workloads that it selects, and how a fix is proven.
# mode: Observe only says what it would do, and learns from your own fixes. Remediate proposes, for your approval.
# signals: made from the workloads' metrics. They judge each release and each fix, so review their thresholds.
# optional: the signal applies only to the workloads that have its metric.
# signalsFromAlerts: the rule of the alert that fires must also end for a fix to count, with its own threshold.
# actions: all that may ever be done. A step is a share of what a workload has, and a cap a share of what you gave it.
# edit: the fields that a suggestion from an engineer or an agent may change, once you approve it.
# guesses: how many actions that no evidence speaks for may be tried before a person is asked.
"""
RESTORE = (
    "  - name: restore",
    "    type: Restore",
    f"    restore: {{kinds: [{', '.join(get_args(RestorableKind))}]}}",
)
EDIT = (
    "  - name: edit",
    "    type: Edit",
    f"    edit: {{allow: [{', '.join(get_args(edits.Group))}]}}",
)
_STEP = "{byPercent: 50, maxPercent: 200}"
# A selector takes this many values for one label.
_MAX_VALUES = 64
# A key, and its values.
_Label = tuple[str, set[str]]


@dataclass(frozen=True)
class Group:
    name: str
    members: list[tuple[Live, Survey]]
    # None if no label tells its members from the others.
    selector: str | None

    @property
    def candidates(self) -> list[Candidate]:
        found = {each.signal.query: each for _, survey in self.members for each in survey.candidates}
        return named_apart(list(found.values()))


def groups(
    surveys: list[tuple[Live, Survey]], covered: list[Live], keys: tuple[str, ...], ways: dict[str, Delivering]
) -> list[Group]:
    """Those with the same signals and source share a policy. `ways` are by uid.

    One policy takes the rest, and so the workloads that come later.
    """
    by_signals = defaultdict(list)
    for live, found in surveys:
        signals = tuple(each.signal.model_dump_json() for each in found.candidates)
        by_signals[signals, ways[live.target.uid].lines].append((live, found))
    everything = [*covered, *(live for live, _ in surveys)]
    alike = sorted(by_signals.values(), key=lambda members: (bool(members[0][1].candidates), -len(members)))
    labelled = [(members, _label_of([live for live, _ in members], everything, keys)) for members in alike]
    left_out = [_label_of([each], [each, *(live for live, _ in surveys)], keys) for each in covered]
    if not labelled or not all(left_out):
        return [_apart(members, label) for members, label in labelled]
    rest = [each for each in labelled if not each[1]] or labelled[:1]
    named = [each for each in labelled if not any(each is it for it in rest)]
    others = list(filter(None, [*left_out, *(label for _, label in named)]))
    are_mixed = len({ways[members[0][0].target.uid].lines for members, _ in rest}) > 1
    if are_mixed or any(len(values) > _MAX_VALUES for values in _by_key(others).values()):
        return [_apart(members, label) for members, label in labelled]
    members = [member for each, _ in rest for member in each]
    return [
        *(_apart(*each) for each in named),
        Group("others" if others else "all", members, _selector("NotIn", others)),
    ]


def _apart(members: list[tuple[Live, Survey]], label: _Label | None) -> Group:
    name = "shared" if members[1:] else members[0][0].target.name
    return Group(name, members, _selector("In", [label]) if label else None)


def _label_of(group: list[Live], everything: list[Live], keys: tuple[str, ...]) -> _Label | None:
    """None if no one label tells them from the rest."""
    own = {each.target.uid for each in group}
    for key in (key for key in keys if all(key in each.labels for each in group)):
        values = {each.labels[key] for each in group}
        is_shared = any(each.labels.get(key) in values for each in everything if each.target.uid not in own)
        if not is_shared and len(values) <= _MAX_VALUES:
            return key, values
    return None


def _by_key(labels: list[_Label]) -> dict[str, set[str]]:
    merged = defaultdict[str, set[str]](set)
    for key, values in labels:
        merged[key] |= values
    return merged


def _selector(operator: str, labels: list[_Label]) -> str:
    terms = (
        f"{{key: {key}, operator: {operator}, values: {json.dumps(sorted(values))}}}"
        for key, values in _by_key(labels).items()
    )
    return f"{{matchExpressions: [{', '.join(terms)}]}}" if labels else "{}"


def shared_policy(name: str, group: Group, signals: list[str], way: Delivering) -> Iterator[str]:
    lives = [live for live, _ in group.members]
    yield f"apiVersion: {API_VERSION}"
    yield "kind: RemediationPolicy"
    yield f"metadata: {{name: {json.dumps(name)}, namespace: {json.dumps(lives[0].namespace)}}}"
    yield "spec:"
    yield "  mode: Observe"
    yield f"  selector: {group.selector}"
    yield from way.lines
    yield "  signalsFromAlerts: true"
    yield from signals
    yield "  actions:"
    yield from RESTORE
    yield way.restart
    yield "  - {name: rollback, type: RolloutUndo}"
    yield f"  - {{name: scale-up, type: Scale, kinds: [Deployment, Rollout], scale: {_STEP}}}"
    limited = {
        resource
        for live in lives
        for container in live.template["spec"]["containers"]
        for resource in container.get("resources", {}).get("limits", {})
    }
    for resource in (each for each in ("memory", "cpu") if each in limited):
        yield f"  - {{name: more-{resource}, type: Resources, resources: {{{resource}: {_STEP}}}}}"
    yield from EDIT
    yield "  limits: {guesses: 0}"
