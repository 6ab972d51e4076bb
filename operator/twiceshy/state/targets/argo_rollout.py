"""Argo Rollouts.

Its view shows what is meant to run. After an abort that is the stable template, whatever the spec says, so an abort is
a return to an earlier state like any other. A restart marker shows in the template too, but is stored beside it, with
`spec.restartAt`, so that a restart runs no canary steps.
"""

import json
from collections.abc import Sequence
from datetime import datetime

from twiceshy.api.annotations import RESTART
from twiceshy.api.base import Json, copied
from twiceshy.state.kinds.object_kind import put_in
from twiceshy.state.merging import carried_over
from twiceshy.state.targets.deployment import numbers_of
from twiceshy.state.targets.pod_defaults import without_defaults
from twiceshy.state.targets.target_kind import Patch, RevisionKind, TargetKind, own_patch, referenced_by, stored_of
from twiceshy.state.templates import ROLLOUT_HASH, template_of, without_restarts


def _template(obj: Json) -> Json:
    """Of a Rollout, a Deployment or a ReplicaSet, without what the controller adds to the last."""
    template: Json = without_defaults(template_of(obj))
    added = json.loads(obj["metadata"].get("annotations", {}).get("rollout.argoproj.io/ephemeral-metadata", "{}"))
    for section in ("labels", "annotations"):
        theirs = {ROLLOUT_HASH, *(added.get(section) or ())}
        own = {key: text for key, text in template["metadata"].get(section, {}).items() if key not in theirs}
        put_in(template["metadata"], section, own or None)
    affinity = template["spec"].get("affinity", {})
    rules = {
        when: kept
        for when, terms in affinity.get("podAntiAffinity", {}).items()
        if (kept := [term for term in terms if ROLLOUT_HASH not in json.dumps(term)])
    }
    put_in(affinity, "podAntiAffinity", rules or None)
    put_in(template["spec"], "affinity", affinity or None)
    return template


def _marked(template: Json, marker: str | None) -> Json:
    result = copied(template)
    notes = result["metadata"].get("annotations", {})
    put_in(notes, RESTART, marker)
    put_in(result["metadata"], "annotations", notes or None)
    return result


def _marker_in(obj: Json) -> str | None:
    marker: str | None = obj["metadata"].get("annotations", {}).get(RESTART)
    return marker


def _revision(which: str, stored: Json, revisions: Sequence[Json]) -> Json | None:
    wanted = stored.get("status", {}).get(which)
    return next((each for each in revisions if wanted and each["metadata"]["labels"].get(ROLLOUT_HASH) == wanted), None)


def _has_seen(stored: Json, referenced: Json | None) -> bool:
    pairs = (("observedGeneration", stored), ("workloadObservedGeneration", referenced))
    return all(str(stored.get("status", {}).get(key)) == str(it["metadata"]["generation"]) for key, it in pairs if it)


def _view(stored: Json, referenced: Json | None, revisions: Sequence[Json]) -> Json:
    holder = referenced or stored
    has_pods = holder["spec"].get("template", {}).get("spec", {}).get("containers")
    declared = _template(holder) if has_pods else {"metadata": {}, "spec": {"containers": []}}
    stable, newest = (_revision(each, stored, revisions) for each in ("stableRS", "currentPodHash"))
    # The controller lifts an abort once it sees another template.
    is_same = _has_seen(stored, referenced) or (newest and _template(newest) == declared)
    is_aborted = bool(stored.get("status", {}).get("abort") and is_same and stable and stable is not newest)
    template = _template(stable) if stable and is_aborted else declared
    template = _marked(template, _marker_in(stored) or _marker_in(template))
    spec = stored["spec"] | {
        "template": template,
        "selector": stored["spec"].get("selector") or holder["spec"].get("selector", {}),
    }
    writers = [*stored["metadata"].get("managedFields", []), *_template_writers(referenced)]
    sources = {"stored": stored, "referenced": referenced, "revisions": list(filter(None, (stable, newest)))}
    facts = {"declared": declared, "stable": stable, "isAborted": is_aborted}
    return stored | {
        "metadata": stored["metadata"] | {"managedFields": writers},
        "spec": spec,
        "viewOf": sources | facts,
    }


def _template_writers(referenced: Json | None) -> list[Json]:
    entries = referenced["metadata"].get("managedFields", []) if referenced else []
    owned = ((each, each.get("fieldsV1", {}).get("f:spec", {}).get("f:template")) for each in entries)
    return [each | {"fieldsV1": {"f:spec": {"f:template": tree}}} for each, tree in owned if tree]


def _is_in_mid_release(workload: Json) -> bool:
    status = workload.get("status", {})
    return status.get("stableRS") not in (None, status.get("currentPodHash")) and not workload["viewOf"]["isAborted"]


def _is_an_abort(before: Json, after: Json) -> bool:
    stable, wanted = before["viewOf"]["stable"], without_restarts(after["spec"]["template"])
    is_changed = wanted != without_restarts(before["spec"]["template"])
    return bool(is_changed and stable and _is_in_mid_release(before) and wanted == without_restarts(_template(stable)))


def _patches(before: Json, after: Json, now: datetime) -> list[Patch]:
    stored, own, known = stored_of(before), own_patch(before, after), before["viewOf"]
    old, new = (_marked(each["spec"]["template"], None) for each in (before, after))
    own.parts.pop("/spec/template", None)
    if (marker := _marker_in(after["spec"]["template"])) != _marker_in(before["spec"]["template"]):
        own.parts["/metadata/annotations"] = notes = dict(after["metadata"].get("annotations", {}))
        put_in(notes, RESTART, marker)
        own.parts["/spec/restartAt"] = f"{now:%Y-%m-%dT%H:%M:%SZ}"
    if old == new:
        return [own]
    is_a_retry = known["isAborted"] and without_restarts(new) == without_restarts(known["declared"])
    if is_a_retry or _is_an_abort(before, after):
        return [Patch(stored, {"/status/abort": not is_a_retry}, "status"), own]
    holder = referenced_by(before) or stored
    # What its owners wrote stays as they wrote it, defaults and all.
    template = {"/spec/template": carried_over(known["declared"], new, holder["spec"]["template"])}
    return [Patch(stored, own.parts | template)] if holder is stored else [Patch(holder, template), own]


def _how_it_rolls(before: Json, after: Json) -> str | None:
    if _is_an_abort(before, after):
        return (
            "The Rollout is in mid-release, so twiceshy writes this as an abort, which leaves the template in its spec"
        )
    if len({json.dumps(_marked(each["spec"]["template"], None), sort_keys=True) for each in (before, after)}) == 1:
        return None
    holder = referenced_by(before)
    where = f"The template is written to Deployment {holder['metadata']['name']}, and the" if holder else "The"
    return f"{where} Rollout's own steps apply. twiceshy promotes nothing"


def _awaits(workload: Json) -> str | None:
    status = workload.get("status", {})
    if workload["spec"].get("restartAt") not in (None, status.get("restartedAt")):
        return "the Rollout is still restarting its pods"
    if _is_in_mid_release(workload):
        return f"the Rollout is going through its steps ({status.get('message') or status.get('phase')})"
    return None


def _refers_to(stored: Json) -> str | None:
    reference = stored["spec"].get("workloadRef", {})
    return reference.get("name") if reference.get("kind") == "Deployment" else None


def _why_it_cannot_roll(workload: Json) -> str | None:
    if not workload["viewOf"]["declared"]["spec"]["containers"]:
        return "its workloadRef names no Deployment that exists, so its pod template cannot be read"
    return "the Rollout is paused, so no pod would be replaced" if workload["spec"].get("paused") else None


KIND = TargetKind(
    "Rollout",
    "argoproj.io/v1alpha1",
    "rollouts",
    short_names=("ro",),
    revisions=RevisionKind(
        "ReplicaSet",
        "apps/v1",
        "replicasets",
        pod_label=ROLLOUT_HASH,
        owns_pods=True,
        rolled_field="spec",
        numbers=lambda replica_set, _: numbers_of(replica_set, "rollout.argoproj.io"),
        template=_template,
    ),
    pod_names="Hashed",
    refusals_in="Condition",
    why_it_cannot_roll=_why_it_cannot_roll,
    is_optional=True,
    view=_view,
    refers_to=_refers_to,
    patches=_patches,
    how_it_rolls=_how_it_rolls,
    is_observed=lambda workload: _has_seen(stored_of(workload), referenced_by(workload)),
    running_revision=lambda it: it["viewOf"]["stable"]["metadata"]["name"] if it["viewOf"]["isAborted"] else None,
    awaits=_awaits,
)
