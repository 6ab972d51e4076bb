"""Who owns an object, and giving up the fields that we wrote on one which a tool applies server-side.

While we own a field, Helm 4 refuses to upgrade it, and no tool removes it when its source no longer has it.
"""

from twiceshy.api.base import FIELD_MANAGER, Json

_TOOLS = ("helm", "helm-controller", "kustomize-controller", "argocd-controller")


def is_a_gitops_tool(manager: str | None) -> bool:
    return manager in _TOOLS and manager != "helm"


def owner_of(obj: Json, workload: Json) -> str | None:
    """The object whose controller may write it again. A workload's controller never writes what the workload owns."""
    others = [each for each in obj["metadata"].get("ownerReferences", []) if each["uid"] != workload["metadata"]["uid"]]
    for each in sorted(others, key=lambda it: not it.get("controller")):
        group = each.get("apiVersion", "").rpartition("/")[0]
        # Some operators do not call themselves the controller. Only a built-in owner is surely there just for cleanup.
        if each.get("controller") or "." in group:
            return f"{each['kind']} {each['name']}" + (f" ({group})" if group else "")
    return None


def described_owner(obj: Json) -> str | None:
    """Its controller, or else its first owner."""
    for each in sorted(obj["metadata"].get("ownerReferences", []), key=lambda it: not it.get("controller"))[:1]:
        group = each.get("apiVersion", "").rpartition("/")[0]
        return f"{each['kind']} {each['name']}" + (f" ({group})" if "." in group else "")
    return None


def applier_of(obj: Json) -> Json | None:
    """The managedFields entry of the tool that last applied it server-side."""
    entries = obj["metadata"].get("managedFields", [])
    theirs = (each for each in entries if each.get("operation") == "Apply" and each.get("manager") in _TOOLS)
    return max(theirs, key=lambda each: each.get("time", ""), default=None)


def handed_over(obj: Json, *, whole_template: bool) -> list[Json] | None:
    """Its managedFields without us, or None if they need no change.

    With `whole_template`, as after an undo, the tool gets our part of the pod template, so that its next sync removes
    what the undo brought back. Any other field goes to nobody: the tool may set it, and otherwise it stays.
    """
    entries, tool = obj["metadata"].get("managedFields", []), applier_of(obj)
    ours = [each for each in entries if each.get("manager") == FIELD_MANAGER]
    if not tool or not ours:
        return None
    owned = tool.get("fieldsV1", {})
    for each in ours if whole_template else ():
        if template := each.get("fieldsV1", {}).get("f:spec", {}).get("f:template"):
            owned = _union(owned, {"f:spec": {"f:template": template}})
    return [each | {"fieldsV1": owned} if each is tool else each for each in entries if each not in ours]


def _union(one: Json, other: Json) -> Json:
    def with_itself(node: Json) -> Json:
        """An empty node stands for the field itself, which beside children is written as a dot."""
        return node or {".": {}}

    shared = {
        key: _union(with_itself(one[key]), with_itself(other[key]))
        for key in one.keys() & other.keys()
        if one[key] != other[key]
    }
    return one | other | shared
