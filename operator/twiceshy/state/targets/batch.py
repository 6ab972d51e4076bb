"""CronJobs and Jobs. A CronJob's Jobs serve as its revisions."""

from collections.abc import Sequence
from datetime import datetime

from twiceshy.api.base import Json
from twiceshy.state.kinds.object_kind import put_in
from twiceshy.state.targets.target_kind import Patch, RevisionKind, TargetKind, own_patch
from twiceshy.state.templates import template_of

JOB_NAME = "batch.kubernetes.io/job-name"
_ADDED_LABELS = (JOB_NAME, "job-name", "batch.kubernetes.io/controller-uid", "controller-uid")
_IN_A_CRON_JOB = ("spec", "jobTemplate", "spec", "template")


def _template(job: Json) -> Json:
    template = template_of(job)
    own = {key: text for key, text in template["metadata"].get("labels", {}).items() if key not in _ADDED_LABELS}
    put_in(template["metadata"], "labels", own or None)
    return template


def _view_of_a_cron_job(stored: Json, _referenced: Json | None, _revisions: Sequence[Json]) -> Json:
    def lifted(entry: Json) -> Json:
        owned = entry.get("fieldsV1", {}).get("f:spec", {}).get("f:jobTemplate")
        return entry | {"fieldsV1": owned} if owned else entry

    metadata = stored["metadata"] | {
        "managedFields": [lifted(it) for it in stored["metadata"].get("managedFields", [])]
    }
    spec = stored["spec"] | {"template": template_of(stored["spec"]["jobTemplate"]), "selector": {}}
    return stored | {"metadata": metadata, "spec": spec, "viewOf": {"stored": stored}}


def _patches(before: Json, after: Json, _now: datetime) -> list[Patch]:
    patch = own_patch(before, after)
    if template := patch.parts.pop("/spec/template", None):
        patch.parts["/" + "/".join(_IN_A_CRON_JOB)] = template
    return [patch]


_RUN = RevisionKind(
    "Job",
    "batch/v1",
    "jobs",
    pod_label=JOB_NAME,
    owns_pods=True,
    rolled_field="spec",
    numbers=lambda job, _: (at := int(datetime.fromisoformat(job["metadata"]["creationTimestamp"]).timestamp()), at),
    template=_template,
)
CRON_JOB = TargetKind(
    "CronJob",
    "batch/v1",
    "cronjobs",
    short_names=("cj",),
    revisions=_RUN,
    pod_names="Timed",
    refusals_in="Events",
    why_it_cannot_roll=lambda it: (
        "the CronJob is suspended, so no run would show a fix" if it["spec"].get("suspend") else None
    ),
    scales=False,
    is_optional=True,
    runs_jobs=True,
    view=_view_of_a_cron_job,
    template_path=_IN_A_CRON_JOB,
    patches=_patches,
    how_it_rolls=lambda *_: "No pod is replaced now: the next run shows whether it worked",
    is_observed=lambda _: True,
)
JOB = TargetKind(
    "Job",
    "batch/v1",
    "jobs",
    short_names=(),
    revisions=_RUN,
    pod_names="Suffixed",
    refusals_in="Events",
    why_it_cannot_roll=lambda _: "Kubernetes lets nobody change a Job's pods; put it right, and create the Job again",
    scales=False,
    is_optional=True,
    runs_jobs=True,
    has_history=False,
    is_observed=lambda _: True,
)
