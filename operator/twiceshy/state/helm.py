"""Make a ConfigMap again so that the next `helm upgrade` takes it for its own."""

from twiceshy.api.base import FIELD_MANAGER, Json
from twiceshy.state.ownership import applier_of

_RELEASE = ("meta.helm.sh/release-name", "meta.helm.sh/release-namespace")


def helm_marks(workload: Json) -> Json:
    """The metadata without which Helm refuses to adopt an object. Empty unless Helm has installed this workload."""
    notes = workload["metadata"].get("annotations", {})
    if not all(each in notes for each in _RELEASE):
        return {}
    return {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": {each: notes[each] for each in _RELEASE}}


def as_the_tools(made: Json, workload: Json) -> list[Json] | None:
    """Its managedFields, as if the tool that applies the workload had made it. Else that tool meets a conflict."""
    entries, tool = made["metadata"].get("managedFields", []), applier_of(workload)
    if not tool or [each.get("manager") for each in entries] != [FIELD_MANAGER]:
        return None
    return [entries[0] | {"manager": tool["manager"], "operation": "Apply"}]
